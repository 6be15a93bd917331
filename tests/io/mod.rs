//! Logs, frames and inputs, through the public API.

mod append;
mod damage;
mod events;
mod follow;
mod frames;
mod layouts;
mod limits;
mod live;
mod properties;
mod recognition;
mod sample;
mod steps;
mod writing;
