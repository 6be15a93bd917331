//! The generator: a schema becomes Rust encoders and decoders. The [crate's front page](crate) has an example.

mod emit;
mod refusals;

use std::fs;
use std::path::Path;

use crate::Schema;
pub use crate::{Error, ErrorKind};

/// Options of the schema compiler.
#[derive(Clone, Debug, Default)]
pub struct Config {
    runtime: Option<String>,
    serde: bool,
    owned: bool,
    arbitrary: bool,
    rows: bool,
    json_style: JsonStyle,
    messages: Option<Vec<String>>,
    null_char: NullChar,
    attributes: Vec<(Types, String)>,
}

/// The generated types that [`Config::attribute`] adds to.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Types {
    /// Every `Owned` struct, and `OwnedMessage`.
    Owned,
    /// Every enum.
    Enums,
    /// Every set.
    Sets,
    /// Every composite.
    Composites,
    /// One type by its path in the schema, such as `Side`. For a message or a group, such as `Order.fills`, it is
    /// the owned type.
    Named(String),
}

/// The byte that stands for `None` in a `char` with `nullValue="0"`. Readers take either for `None`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum NullChar {
    /// The digit, as the reference tool writes it.
    #[default]
    Digit,
    /// NUL, as CME sends it.
    Nul,
}

/// How generated types are spelt in JSON.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum JsonStyle {
    /// Every key as the schema has it, with `null` for what is absent, inside `{"message", "version", "fields"}`.
    #[default]
    Schema,
    /// For people to read and write, as statwire's own messages are: one flat object with a `kind` and keys
    /// in `snake_case`. Output leaves out what is absent, and input may leave out any key. Only owned types
    /// have this form.
    Plain,
}

impl Config {
    /// The default options.
    pub fn new() -> Self {
        Self::default()
    }

    /// The path by which generated code finds its runtime: `::statwire_wire`, or `::statwire` by default.
    /// The runtime has to be of the generator's version.
    #[must_use]
    pub fn runtime(self, path: impl Into<String>) -> Self {
        Self { runtime: Some(path.into()), ..self }
    }

    /// Whether views and `Message` implement `serde::Serialize`, and owned types `Deserialize` too.
    /// Off by default. The crate that includes the output then needs the runtime's `serde` feature.
    #[must_use]
    pub fn serde(self, enable: bool) -> Self {
        Self { serde: enable, ..self }
    }

    /// Whether each message and entry gets an `Owned` struct, and the schema an `OwnedMessage`.
    /// Off by default.
    #[must_use]
    pub fn owned(self, enable: bool) -> Self {
        Self { owned: enable, ..self }
    }

    /// Whether to generate owned types that implement `arbitrary::Arbitrary`. Off by default. The crate that
    /// includes the output then needs the runtime's `arbitrary` feature.
    #[must_use]
    pub fn arbitrary(self, enable: bool) -> Self {
        Self { arbitrary: enable, ..self }
    }

    /// Whether to generate owned types that implement `wire::rows::Rows`, and so give their values as rows
    /// of flat tables. Off by default.
    #[must_use]
    pub fn rows(self, enable: bool) -> Self {
        Self { rows: enable, ..self }
    }

    /// The spelling that [`serde`](Self::serde) uses.
    #[must_use]
    pub fn json_style(self, json_style: JsonStyle) -> Self {
        Self { json_style, ..self }
    }

    /// Generates only the messages with these names in the schema, and leaves out the types that
    /// only the others use. What remains has the Rust names that it has without this option.
    #[must_use]
    pub fn messages(self, names: impl IntoIterator<Item: Into<String>>) -> Self {
        Self { messages: Some(names.into_iter().map(Into::into).collect()), ..self }
    }

    /// What encoders write for `None` in a `char` with `nullValue="0"`.
    #[must_use]
    pub fn null_char(self, null_char: NullChar) -> Self {
        Self { null_char, ..self }
    }

    /// Puts an attribute, such as `#[derive(Eq, Hash)]`, on generated types. Each call adds one.
    #[must_use]
    pub fn attribute(mut self, types: Types, attribute: impl Into<String>) -> Self {
        self.attributes.push((types, attribute.into()));
        self
    }

    /// Like [`compile`](Self::compile), into Cargo's `OUT_DIR`: `orders.xml` becomes `orders.rs`.
    ///
    /// # Errors
    ///
    /// As for `compile`, or this is no build script.
    pub fn compile_to_out_dir(&self, schema: impl AsRef<Path>) -> Result<(), Error> {
        let schema = schema.as_ref();
        let Some(folder) = std::env::var_os("OUT_DIR") else {
            let problem = "OUT_DIR is not set: outside a build script, call `compile` with the output's path";
            return Err(Error::new(ErrorKind::Io(std::io::ErrorKind::NotFound), schema, None, problem));
        };
        self.compile(
            schema,
            Path::new(&folder).join(schema.with_extension("rs").file_name().unwrap_or_default()),
        )
    }

    /// Compiles the schema file into the Rust file `output`. It passes the schema's warnings on to
    /// Cargo, and tells it to run the build script again when a file of the schema changes.
    ///
    /// # Errors
    ///
    /// A file cannot be read or written, or the schema breaks a rule of XML or SBE.
    pub fn compile(&self, schema: impl AsRef<Path>, output: impl AsRef<Path>) -> Result<(), Error> {
        let (schema, files) = Schema::load_listing(schema.as_ref());
        for file in files {
            println!("cargo:rerun-if-changed={}", file.display());
        }
        let schema = schema?;
        for warning in schema.warnings() {
            println!("cargo:warning={warning}");
        }
        let output = output.as_ref();
        write_if_changed(output, &self.generate(&schema)?).map_err(|error| Error::io(output, "write", &error))
    }

    /// The Rust text for a schema that has been read.
    ///
    /// The text calls hidden items of the runtime, which any release may change. To check it in, pin
    /// the version that generated it, and generate it again with each upgrade.
    ///
    /// # Errors
    ///
    /// The schema lacks a message or a type that an option names, or has over 100 required enums in one block.
    pub fn generate(&self, schema: &Schema) -> Result<String, Error> {
        let model = &schema.model;
        match refusals::check(model, self) {
            Ok(()) => Ok(emit::schema(model, self)),
            Err(problem) => Err(Error::new(ErrorKind::Schema, &model.file, None, &problem)),
        }
    }

    /// The module of the runtime that generated code calls.
    fn runtime_module(&self) -> String {
        format!("{}::__private", self.runtime.as_deref().unwrap_or("::statwire"))
    }

    fn has_owned(&self) -> bool {
        self.owned || self.arbitrary || self.rows || (self.serde && self.is_plain())
    }

    fn is_plain(&self) -> bool {
        self.json_style == JsonStyle::Plain
    }

    fn serializes_views(&self) -> bool {
        self.serde && !self.is_plain()
    }

    fn selects(&self, message: &str) -> bool {
        self.messages.as_ref().is_none_or(|names| names.iter().any(|name| name == message))
    }
}

/// Leaves a file alone if it is up to date, which spares the including crate a rebuild.
fn write_if_changed(path: &Path, code: &str) -> std::io::Result<()> {
    if fs::read(path).is_ok_and(|old| old == code.as_bytes()) {
        return Ok(());
    }
    if let Some(folder) = path.parent() {
        fs::create_dir_all(folder)?;
    }
    fs::write(path, code)
}
