//! The schema compiler: any SBE 1.0 schema becomes Rust flyweights, from a build script.
//!
//! ```toml
//! [dependencies]
//! statwire = { path = "../statwire", default-features = false }
//!
//! [build-dependencies]
//! statwire = { path = "../statwire", default-features = false, features = ["codegen"] }
//! ```
//!
//! ```no_run
//! // build.rs
//! let out = std::path::PathBuf::from(std::env::var_os("OUT_DIR").unwrap());
//! statwire::codegen::Config::new().compile("orders.xml", out.join("orders.rs")).unwrap();
//! ```
//!
//! ```text
//! // src/lib.rs
//! pub mod orders {
//!     include!(concat!(env!("OUT_DIR"), "/orders.rs"));
//! }
//! ```
//!
//! [`messages`](crate::messages) shows what the output looks like.

// Three stages: `xml` reads files into a tree, `check` turns the tree into a `model`, and `emit`
// prints the model. The build script includes this module by path, so it imports nothing from
// the rest of the crate.
mod check;
mod emit;
mod error;
mod model;
mod xml;

use std::fs;
use std::path::Path;

pub use error::{Error, ErrorKind};

/// Options of the schema compiler.
#[derive(Clone, Debug, Default)]
pub struct Config {
    serde: bool,
}

impl Config {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// Whether views and `Message` implement `serde::Serialize`. Off by default. The crate that
    /// includes the output then needs statwire's `serde` feature.
    #[must_use]
    pub fn serde(mut self, enable: bool) -> Self {
        self.serde = enable;
        self
    }

    /// Compiles the schema file into the Rust file `output`, and tells Cargo to run the build
    /// script again when the schema or a file that it includes changes.
    ///
    /// # Errors
    ///
    /// A file cannot be read or written, or the schema breaks a rule of XML or SBE.
    pub fn compile(&self, schema: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<(), Error> {
        let mut loader = xml::Loader::default();
        let root = loader.load(schema.as_ref());
        for file in loader.files() {
            println!("cargo:rerun-if-changed={}", file.display());
        }
        let code = emit::schema(&check::schema(&root?)?, self.serde);
        let output = output.as_ref();
        write_if_changed(output, &code).map_err(|error| Error::io(output, "write", &error))
    }

    /// Compiles a schema that is held in memory, and so cannot include files, into Rust text.
    ///
    /// The text calls hidden items of statwire, which any release may change. To check it in, pin
    /// the exact version that generated it (`version = "=0.1.0"`) under the name `statwire`, and
    /// generate it again with each upgrade. [`serde`](Self::serde) needs that feature too.
    ///
    /// # Errors
    ///
    /// The schema breaks a rule of XML or SBE.
    pub fn generate(&self, schema: impl AsRef<[u8]>) -> Result<String, Error> {
        let root = xml::Loader::default().load_bytes(schema.as_ref())?;
        Ok(emit::schema(&check::schema(&root)?, self.serde))
    }
}

/// An untouched file spares the including crate a rebuild.
fn write_if_changed(path: &Path, code: &str) -> std::io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == code.as_bytes()) {
        return Ok(());
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, code)
}
