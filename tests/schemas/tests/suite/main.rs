//! What the generated code does. Expected bytes are worked out from the schemas, not recorded.

mod codecs;
mod corpus;
mod envelopes;
mod evolution;
mod features;
mod logs;
mod names;
mod shapes;
