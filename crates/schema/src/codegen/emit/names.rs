//! Rust identifiers for the names of a schema.

use std::collections::{HashMap, HashSet};

use heck::{ToShoutySnakeCase, ToSnakeCase, ToUpperCamelCase};

const KEYWORDS: &str = "abstract as async await become box break const continue crate do dyn else enum extern false \
    final fn for gen if impl in let loop macro match mod move mut override priv pub ref return self static struct \
    super trait true try type typeof unsafe unsized use virtual where while yield Self";

/// Names that a field's getter must not take: those of generated methods, and those of trait methods, which a
/// call on a view would find before it dereferences to the block.
const METHODS: &str = "new parse parse_with block as_bytes acting_version default clone clone_from clone_into into \
    try_into to_owned borrow borrow_mut deref fmt eq ne hash serialize json";

const MODULES: &str =
    "wire types core std alloc statwire str bool usize u8 u16 u32 u64 i8 i16 i32 i64 f32 f64";

const TYPES: &str = "Option Some None Result Ok Err Default Clone Copy Sized Send Sync Serialize Serializer";

/// The names in one Rust scope. A reserved name gets a trailing `_`, and one that is taken
/// gets a number.
pub struct Namespace {
    case: fn(&str) -> String,
    reserved: &'static str,
    separator: &'static str,
    /// If set, claiming `x` also claims this prefix plus `x`, so that a setter cannot collide with a getter.
    twin_prefix: Option<&'static str>,
    taken: HashSet<String>,
    last_number: HashMap<String, usize>,
}

impl Namespace {
    fn new(case: fn(&str) -> String, reserved: &'static str, separator: &'static str) -> Self {
        Self {
            case,
            reserved,
            separator,
            twin_prefix: None,
            taken: HashSet::new(),
            last_number: HashMap::new(),
        }
    }

    pub fn methods() -> Self {
        Self { twin_prefix: Some("with_"), ..Self::new(str::to_snake_case, METHODS, "_") }
    }

    pub fn fields() -> Self {
        Self::new(str::to_snake_case, "", "_")
    }

    pub fn modules() -> Self {
        Self::new(str::to_snake_case, MODULES, "_")
    }

    pub fn types() -> Self {
        Self::new(str::to_upper_camel_case, TYPES, "")
    }

    pub fn variants() -> Self {
        Self::new(str::to_upper_camel_case, "", "")
    }

    pub fn constants() -> Self {
        Self::new(str::to_shouty_snake_case, "", "_")
    }

    pub fn claim(&mut self, name: &str) -> String {
        let mut base = (self.case)(name);
        if !base.starts_with(|c: char| c.is_ascii_alphabetic()) {
            base = (self.case)(&format!("unnamed_{name}"));
        }
        let mut candidate = base.clone();
        while self.spellings(&candidate).any(|spelling| self.taken.contains(&spelling)) {
            let number = self.last_number.entry(base.clone()).or_insert(1);
            *number += 1;
            candidate = format!("{base}{}{number}", self.separator);
        }
        self.taken.extend(self.spellings(&candidate));
        if KEYWORDS.split(' ').chain(self.reserved.split(' ')).any(|word| word == candidate) {
            candidate.push('_');
        }
        candidate
    }

    fn spellings(&self, name: &str) -> impl Iterator<Item = String> + use<> {
        [Some(name.into()), self.twin_prefix.map(|prefix| format!("{prefix}{name}"))].into_iter().flatten()
    }
}

pub fn setter(getter: &str) -> String {
    format!("with_{}", getter.trim_end_matches('_'))
}

/// A Rust name as a key or a column, which need not avoid keywords.
pub fn key(name: &str) -> &str {
    name.trim_end_matches('_')
}
