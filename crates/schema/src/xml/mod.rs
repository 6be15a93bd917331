//! Schema files become one tree of elements, with includes resolved.

mod element;
mod source;
mod unknown;

use std::cell::RefCell;
use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::error::{Error, ErrorKind, Warning};
pub use element::Element;
use source::SourceFile;

/// The deepest nesting of elements, across includes. Real schemas stay below ten.
pub const MAX_DEPTH: usize = 32;
const MAX_FILES: usize = 1024;
/// The largest exchanges' schemas have under 1 MB, and a few thousand tags.
const MAX_TOTAL_BYTES: u64 = 16 << 20;
const MAX_NODES: u32 = 1 << 19;

type Warnings = Rc<RefCell<Vec<Warning>>>;

/// Reads a schema and the files that it includes.
#[derive(Default)]
pub struct Loader {
    files: Vec<PathBuf>,
    /// The chain of includes that leads to the current file.
    open: Vec<PathBuf>,
    total_bytes: u64,
    nodes: u32,
    warnings: Warnings,
}

impl Loader {
    pub fn into_files(self) -> Vec<PathBuf> {
        self.files
    }

    pub fn take_warnings(&self) -> Vec<Warning> {
        self.warnings.take()
    }

    pub fn load(&mut self, path: &Path) -> Result<Element, Error> {
        let (canonical, bytes) = self.read(path).map_err(|error| Error::io(path, "read", &error))?;
        self.open.push(canonical);
        self.parse(path, &bytes, 0)
    }

    pub fn load_bytes(&mut self, bytes: &[u8]) -> Result<Element, Error> {
        let path = Path::new("<schema>");
        self.count(bytes.len()).map_err(|error| Error::io(path, "read", &error))?;
        self.parse(path, bytes, 0)
    }

    fn read(&mut self, path: &Path) -> io::Result<(PathBuf, Vec<u8>)> {
        self.files.push(path.into());
        if !fs::metadata(path)?.is_file() {
            return Err(io::Error::other("it is not a regular file"));
        }
        let mut bytes = Vec::new();
        fs::File::open(path)?.take(MAX_TOTAL_BYTES + 1).read_to_end(&mut bytes)?;
        self.count(bytes.len())?;
        Ok((fs::canonicalize(path)?, bytes))
    }

    fn count(&mut self, len: usize) -> io::Result<()> {
        self.total_bytes += len as u64;
        if self.total_bytes > MAX_TOTAL_BYTES || self.files.len() > MAX_FILES {
            let mebibytes = MAX_TOTAL_BYTES >> 20;
            return Err(io::Error::other(format!(
                "a schema may have at most {MAX_FILES} files and {mebibytes} MiB"
            )));
        }
        Ok(())
    }

    fn parse(&mut self, path: &Path, bytes: &[u8], depth: usize) -> Result<Element, Error> {
        let source = Rc::new(SourceFile::decode(path, bytes)?);
        source.check_limits(&mut self.nodes)?;
        // DTDs are safe to allow: `check_limits` accepts only a bare `<!DOCTYPE name>`, which defines
        // nothing.
        let options = roxmltree::ParsingOptions { allow_dtd: true, ..Default::default() };
        let document = roxmltree::Document::parse_with_options(&source.text, options).map_err(|error| {
            let message = format!("malformed XML: {error}");
            // The parser reports these two errors at line 1, column 1, but the fault is at the end.
            if matches!(error, roxmltree::Error::UnclosedRootNode | roxmltree::Error::UnexpectedEndOfStream) {
                return source.error(ErrorKind::Xml, source.text.trim_end().len(), &message);
            }
            let position = (error.pos().row as usize, error.pos().col as usize);
            Error::new(ErrorKind::Xml, path, Some(position), &message)
        })?;
        let root = document.root_element();
        self.convert(root, root.tag_name().namespace(), &source, depth)
    }

    fn convert(
        &mut self,
        node: roxmltree::Node<'_, '_>,
        namespace: Option<&str>,
        source: &Rc<SourceFile>,
        depth: usize,
    ) -> Result<Element, Error> {
        let mut element = Element::new(node, namespace, Rc::clone(source), Rc::clone(&self.warnings));
        if depth >= MAX_DEPTH {
            return Err(element.error(format!("elements and includes may nest at most {MAX_DEPTH} deep")));
        }
        for child in node.children().filter(roxmltree::Node::is_element) {
            element.children.push(self.convert(child, namespace, source, depth + 1)?);
        }
        if element.tag == "include" { self.include(&element, &source.path, depth + 1) } else { Ok(element) }
    }

    fn include(&mut self, element: &Element, from: &Path, depth: usize) -> Result<Element, Error> {
        element.expect_only(&["href", "parse"], &[])?;
        if element.attribute("parse").is_some_and(|parse| parse != "xml") {
            return Err(element.error("only XML can be included"));
        }
        let href = element.required("href")?;
        // The path is printed for Cargo, which would take a second line for an instruction.
        if href.contains(char::is_control) {
            return Err(element.error(format!("the href `{href}` has a control character")));
        }
        if self.open.is_empty() {
            return Err(element.error(format!("a schema in memory cannot include `{href}`")));
        }
        let path = from.parent().unwrap_or(from).join(href);
        let (canonical, bytes) = self.read(&path).map_err(|error| {
            element.error_of(ErrorKind::Io(error.kind()), format!("cannot read `{href}`: {error}"))
        })?;
        if self.open.contains(&canonical) {
            return Err(element.error(format!("including `{href}` forms a cycle")));
        }
        self.open.push(canonical);
        let root = self.parse(&path, &bytes, depth);
        self.open.pop();
        root
    }
}
