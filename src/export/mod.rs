//! Reports in the formats of other tools. Both exporters stream, a message at a time.

mod csv;
mod derived;
mod points;
mod tensorboard;

pub use self::csv::{CsvExporter, CsvOptions};
pub use tensorboard::TensorBoardExporter;
