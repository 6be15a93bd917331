//! Records the training of a burn model with statwire.
//!
//! In a loop of your own, [`record`] adds a module and its gradients to a step. For a `Learner`,
//! [`Run::logger`] gives a metric logger. To feed one run from both, call [`record`] inside
//! [`Run::step`].

mod logger;
mod module;
mod run;

pub use logger::Logger;
pub use module::record;
pub use run::Run;
