//! Every reader against a plain model of the rules of history, on generated stories.

mod model;
mod readers;
mod storage;
mod story;
