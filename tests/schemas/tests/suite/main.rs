//! What the generated code does. Expected bytes are worked out from the schemas, not recorded.

mod codec;
mod codecs;
mod corpus;
mod envelopes;
mod evolution;
mod faithful;
mod features;
mod gateway;
mod hints;
mod logs;
mod names;
mod owned;
mod published;
mod rare;
mod shapes;
