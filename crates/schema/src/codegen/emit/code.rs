//! Indented Rust text.

use crate::model::Docs;

#[derive(Default)]
pub struct Code {
    text: String,
    depth: usize,
}

impl Code {
    /// Adds lines and indents them. A line that ends with a bracket opens a level, and one that starts with
    /// one closes it.
    pub fn put(&mut self, lines: impl AsRef<str>) {
        for line in lines.as_ref().split('\n').map(str::trim) {
            let closes = line.starts_with(['}', ')', ']']);
            if closes && self.text.ends_with("\n\n") {
                self.text.pop();
            }
            self.depth -= usize::from(closes && self.depth > 0);
            if line.is_empty() && (self.text.ends_with("\n\n") || self.text.ends_with("{\n")) {
                continue;
            }
            if !line.is_empty() {
                self.text.extend(std::iter::repeat_n("    ", self.depth));
            }
            self.text.push_str(line);
            self.text.push('\n');
            self.depth += usize::from(line.ends_with(['{', '(', '[']) && !line.starts_with("//"));
        }
    }

    /// Documents an element of the schema by its name and description.
    pub fn docs(&mut self, name: &str, docs: &Docs) {
        match &docs.description {
            Some(description) => self.put(format!("/// `{name}`: {}", plain_text(description))),
            None => self.put(format!("/// `{name}`.")),
        }
        if let Some(version) = docs.deprecated {
            self.put(format!("///\n/// Deprecated in version {version}."));
        }
    }

    /// Spells out `wire::` in the code so far. Top-level code cannot import that name, since the import would
    /// land among the user's own.
    pub fn expand_runtime(&mut self, module: &str) {
        let mut expanded = String::with_capacity(self.text.len());
        for piece in self.text.split_inclusive("wire::") {
            // A longer name may end alike, as does the module of a message `Tripwire`.
            let is_word =
                |before: &&str| !before.ends_with(|c: char| c.is_alphanumeric() || c == '_' || c == ':');
            match piece.strip_suffix("wire::").filter(is_word) {
                Some(before) => expanded.extend([before, module, "::"]),
                None => expanded.push_str(piece),
            }
        }
        self.text = expanded;
    }

    pub fn into_text(self) -> String {
        self.text
    }
}

/// One line without Markdown in it, so that it can neither end the comment nor become a
/// doctest, a link or HTML.
pub fn plain_text(description: &str) -> String {
    let words = description.split(|c: char| c.is_whitespace() || crate::escape::is_unprintable(c));
    let mut line = String::new();
    for c in words.filter(|word| !word.is_empty()).collect::<Vec<_>>().join(" ").chars() {
        if "\\`*_[]<>&~|".contains(c) {
            line.push('\\');
        }
        line.push(c);
    }
    line.replace("://", "\\://")
}
