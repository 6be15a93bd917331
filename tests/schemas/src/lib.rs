//! A public module for each schema of `schemas/`, and for each case of the corpus if there is one.
#![no_std]
#![warn(missing_docs, missing_debug_implementations)]

include!(concat!(env!("OUT_DIR"), "/modules.rs"));
