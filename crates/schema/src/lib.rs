#![doc = include_str!("../README.md")]
#![cfg_attr(
    not(test),
    deny(clippy::indexing_slicing, clippy::unwrap_used, clippy::expect_used, clippy::panic)
)]

// `xml` reads files into a tree, `check` turns the tree into the `model`, and `codegen` prints the model.
mod changes;
mod check;
pub mod codegen;
mod error;
mod escape;
// Public for statwire's run-time decoder.
#[doc(hidden)]
#[allow(missing_debug_implementations)]
pub mod model;
mod xml;

use std::fmt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

pub use changes::{Change, ChangeKind, Changes, check};
pub use error::{Error, ErrorKind, Warning};

/// A schema that has passed every check. Clones share it.
#[derive(Clone)]
pub struct Schema {
    #[doc(hidden)]
    pub model: Arc<model::Schema>,
    warnings: Arc<[Warning]>,
}

impl Schema {
    /// Reads a schema file and the files that it includes.
    ///
    /// # Errors
    ///
    /// A file cannot be read, or the schema breaks a rule of XML or SBE.
    pub fn load(path: impl AsRef<Path>) -> Result<Self, Error> {
        Self::load_listing(path.as_ref()).0
    }

    /// Reads a schema that is held in memory, and so cannot include files.
    ///
    /// # Errors
    ///
    /// The schema breaks a rule of XML or SBE.
    pub fn parse(xml: impl AsRef<[u8]>) -> Result<Self, Error> {
        let mut loader = xml::Loader::default();
        Self::check(&loader.load_bytes(xml.as_ref())?, &loader)
    }

    /// What the schema holds that was ignored or had to be interpreted, up to the first 100.
    pub fn warnings(&self) -> &[Warning] {
        &self.warnings
    }

    /// Like `load`, but also lists every file that it tried to read, whether or not that succeeded.
    pub(crate) fn load_listing(path: &Path) -> (Result<Self, Error>, Vec<PathBuf>) {
        let mut loader = xml::Loader::default();
        let schema = loader.load(path).and_then(|root| Self::check(&root, &loader));
        (schema, loader.into_files())
    }

    fn check(root: &xml::Element, loader: &xml::Loader) -> Result<Self, Error> {
        let model = check::schema(root).map_err(|error| match root.is_sbe_2() {
            true => error.with_note("this is a schema of SBE 2.0, and only SBE 1.0 is supported"),
            false => error,
        })?;
        Ok(Self { model: Arc::new(model), warnings: loader.take_warnings().into() })
    }
}

impl fmt::Debug for Schema {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let model::Schema { file, id, version, .. } = &*self.model;
        f.debug_struct("Schema").field("file", file).field("id", id).field("version", version).finish()
    }
}
