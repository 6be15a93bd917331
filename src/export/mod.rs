//! Reports in the formats of other tools. Every exporter streams what an [`analysis::Scan`](crate::analysis::Scan)
//! gives, a message at a time.

#[cfg(feature = "arrow")]
mod arrow;
mod csv;
mod outputs;
#[cfg(feature = "html")]
mod page;
#[cfg(feature = "parquet")]
mod parquet;
mod points;
mod tags;
mod tensorboard;

#[cfg(feature = "arrow")]
pub use self::arrow::{Batches, Table, UnknownTable};
pub use self::csv::{CsvExporter, CsvOptions};
#[cfg(feature = "parquet")]
pub use self::parquet::ParquetExporter;
pub use outputs::Outputs;
#[cfg(feature = "cli")]
pub(crate) use page::LivePage;
#[cfg(feature = "html")]
pub use page::Page;
pub use tags::Tags;
pub use tensorboard::TensorBoardExporter;
