//! The generated flyweights: DL4J's messages exactly as their schema defines them.
//!
//! Most programs want the [`report`](crate::report) layer, which also knows what the messages
//! mean. This layer checks structure only, and shows what the `codegen` feature makes of any
//! schema. Each message and each group is a module with the same few names:
//!
//! | Name | What it is |
//! |---|---|
//! | `Block` | the fixed fields, with a getter and two setters for each |
//! | `View` | a checked message or entry, borrowed from the buffer |
//! | `Editor`, `edit` | a checked message or entry, with a `set_` method for each fixed field |
//! | `peek`, `encode` | read the block in constant time; start writing a message |
//! | `encoded_len` | the exact size, from the numbers of entries and bytes |
//!
//! ```
//! use statwire::messages::dl4j::storage_meta_data::{self as meta, Block, View};
//! use statwire::wire::SliceSink;
//!
//! const LENGTHS: meta::Lengths = meta::Lengths { extra_meta_data_bytes: 2, session_id: 3, ..meta::Lengths::EMPTY };
//! let mut buffer = [0; meta::encoded_len(LENGTHS)];
//! meta::encode(SliceSink::new(&mut buffer), Block::new().with_time_stamp(7))
//!     .extra_meta_data_bytes(|blob| blob.extend_from_bytes(&[1, 2]))
//!     .session_id("run")
//!     .type_id("")
//!     .worker_id("")
//!     .init_type_class("")
//!     .update_type_class("")
//!     .finish()?;
//!
//! let view = View::parse(&buffer)?;
//! assert_eq!((view.time_stamp(), view.session_id()), (7, "run"));
//! assert_eq!(view.extra_meta_data_bytes().as_bytes(), Some(&[1, 2][..]));
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

/// Deeplearning4j's three messages, from `schema/dl4j-stats.xml`.
pub mod dl4j {
    include!(concat!(env!("OUT_DIR"), "/dl4j.rs"));
}

/// Our own messages, from `schema/statwire.xml`. `report` names their types. The rest is private so that the
/// schema can grow: a new group adds a step to the encoder, which would break its callers.
pub(crate) mod native {
    include!(concat!(env!("OUT_DIR"), "/native.rs"));
}
