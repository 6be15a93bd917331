//! Making names harmless. The command line shares this; it is no part of the API.

use std::borrow::Cow;

/// Control characters, and those that reorder or break a line.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{61C}' | '\u{200E}' | '\u{200F}' | '\u{2028}'..='\u{202E}' | '\u{2066}'..='\u{2069}')
}

/// Spells each unprintable character out.
pub fn controls(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unprintable) {
        return text.into();
    }
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown.into()
}

/// Puts `'` before a formula. In many locales a spreadsheet also starts a cell after `;`.
pub(super) fn formulas(text: Cow<'_, str>) -> Cow<'_, str> {
    let is_formula = |cell: &str| {
        let start = cell.trim_start_matches(|c: char| c.is_whitespace() || c == '"');
        cell.starts_with(['\t', '\r', '\n'])
            || start.starts_with(['=', '+', '-', '@', '＝', '＋', '－', '＠'])
    };
    if !text.split(';').any(is_formula) {
        return text;
    }
    text.split_inclusive(';').flat_map(|cell| [if is_formula(cell) { "'" } else { "" }, cell]).collect()
}
