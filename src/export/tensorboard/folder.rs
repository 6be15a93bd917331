//! Ids as folder names.

use std::fmt::Write;

use foldhash::{HashMap, HashSet};

use crate::analysis::run_name::short_id;

/// File systems allow 255 bytes.
const MAX_LEN: usize = 200;

/// What each run is called. No two share a label, since TensorBoard would show them as one.
#[derive(Debug, Default)]
pub struct Labels {
    by_session: HashMap<String, String>,
    taken: HashSet<String>,
}

impl Labels {
    pub fn choose(&mut self, session_id: &str, given_name: Option<&str>) -> &str {
        self.by_session.entry(session_id.into()).or_insert_with(|| {
            let mut label = given_name.unwrap_or(session_id).to_owned();
            while !self.taken.insert(label.clone()) {
                label = format!("{label}-{}", short_id(session_id));
            }
            label
        })
    }

    pub fn of<'a>(&'a self, session_id: &'a str) -> &'a str {
        self.by_session.get(session_id).map_or(session_id, String::as_str)
    }
}

/// A name that is one plain path component, and differs for different ids.
pub fn name(id: &str) -> String {
    let mut name = String::new();
    for (index, c) in id.char_indices() {
        if name.len() > MAX_LEN {
            let _ = write!(name, "~{:08x}", crc32c::crc32c(id.as_bytes()));
            break;
        }
        // A leading `-` reads as an option, a leading `.` hides, and Windows drops a trailing one.
        let is_inside = index > 0 && index + 1 < id.len();
        let is_plain = c.is_alphanumeric() || c == '_' || (c == '-' && index > 0) || (c == '.' && is_inside);
        if is_plain && !(index == 0 && is_windows_device(id)) {
            name.push(c);
        } else {
            c.encode_utf8(&mut [0; 4]).bytes().for_each(|byte| _ = write!(name, "%{byte:02X}"));
        }
    }
    if name.is_empty() { "%".into() } else { name }
}

fn is_windows_device(id: &str) -> bool {
    let stem = id.split('.').next().unwrap_or_default().to_ascii_uppercase();
    matches!(
        stem.as_bytes(),
        b"CON" | b"PRN" | b"AUX" | b"NUL" | [b'C', b'O', b'M', b'0'..=b'9'] | [b'L', b'P', b'T', b'0'..=b'9']
    )
}

#[cfg(test)]
mod tests {
    use super::name;

    #[test]
    fn only_what_is_not_plain_is_encoded() {
        for (id, expected) in [
            ("run-1.b_实验", "run-1.b_实验"),
            ("", "%"),
            ("%", "%25"),
            ("..", "%2E%2E"),
            ("../a\\b", "%2E.%2Fa%5Cb"),
            ("-rf \u{1b}\0", "%2Drf%20%1B%00"),
            ("nul.txt", "%6Eul.txt"),
        ] {
            assert_eq!(name(id), expected);
        }
    }

    #[test]
    fn long_ids_stay_short_and_distinct() {
        let [a, b] = ["a", "b"].map(|end| name(&("🚀".repeat(500) + end)));
        assert!(a != b && a.len() < 255);
    }
}
