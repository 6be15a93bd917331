//! The names of parameters and layers: two groups whose entries are one text each.
//!
//! There are hundreds, so their UTF-8 is validated in runs. The prefix of a length under 128 is four ASCII
//! bytes, so consecutive short names and their prefixes form one valid string. Such a run ends at the next
//! longer name.

use crate::messages::dl4j::SCHEMA_VERSION;
use crate::messages::dl4j::update::param_names::PARAM_NAME_SPEC as NAME;
use crate::wire::__private::{ASCII_LIMIT, Check, Cursor, Fault, GroupSpec, Walk, to_str};

/// An iterator over the remaining names of a checked group.
#[derive(Clone, Copy)]
pub struct NameList<'a> {
    /// The next entries, length prefixes included, already validated as UTF-8.
    run: &'a str,
    /// The entries after `run`.
    later: &'a [u8],
    block_len: usize,
    len: usize,
}

impl<'a> NameList<'a> {
    /// Checks a group whose entries are `E`, and steps over it.
    #[inline(always)]
    pub fn check<E: Walk<'a>>(cursor: &mut Cursor<'a>, spec: &'static GroupSpec) -> Result<Self, Fault> {
        let whole = *cursor;
        let (block_len, len) = cursor.group_header(spec)?;
        let (run, byte_len) = match (len > 0).then(|| check_runs(cursor.rest(), block_len, len)) {
            None => ("", 0),
            Some(Some(found)) => found,
            Some(None) => ("", check_each::<E>(whole, spec)?),
        };
        let later = cursor.take(byte_len, &spec.element)?.get(run.len()..).unwrap_or_default();
        Ok(Self { run, later, block_len, len })
    }
}

// `next` is always inlined, since it runs in the same hot loop as the walk in `entry`.
impl<'a> Iterator for NameList<'a> {
    type Item = &'a str;

    #[inline(always)]
    fn next(&mut self) -> Option<&'a str> {
        self.len = self.len.checked_sub(1)?;
        let name;
        if let Some(prefix) = self.run.as_bytes().get(..NAME.prefix_len) {
            let text = self.run.get(NAME.prefix_len..)?;
            (name, self.run) = text.split_at_checked(NAME.length.read(prefix))?;
        } else {
            let next = next_run(self.later, self.block_len, self.len)?;
            name = next.name;
            self.run = next.run;
            self.later = next.later;
        }
        Some(name)
    }

    #[inline]
    fn size_hint(&self) -> (usize, Option<usize>) {
        (self.len, Some(self.len))
    }
}

impl ExactSizeIterator for NameList<'_> {}

/// The first run, and the bytes that all `len` names span. `None` if one is not valid.
#[inline]
fn check_runs(entries: &[u8], block_len: usize, len: usize) -> Option<(&str, usize)> {
    let (mut later, mut left) = skip_short(entries, block_len, len)?;
    let first = to_str(entries.get(..entries.len() - later.len())?).ok()?;
    while left > 0 {
        NextRun { later, left, .. } = next_run(later, block_len, left - 1)?;
    }
    Some((first, entries.len() - later.len()))
}

/// Checks the names one by one, to give the exact error after `check_runs` failed. Rare, and so out of line.
#[cold]
#[inline(never)]
fn check_each<'a, E: Walk<'a>>(mut cursor: Cursor<'a>, spec: &'static GroupSpec) -> Result<usize, Fault> {
    Ok(cursor.text_group::<Check, E>(spec)?.as_bytes().len())
}

struct NextRun<'a> {
    name: &'a str,
    run: &'a str,
    later: &'a [u8],
    /// How many names `later` holds.
    left: usize,
}

/// Validates a name of any length together with the short ones among the `left` that follow it.
#[cold]
#[inline(never)]
fn next_run(entries: &[u8], block_len: usize, left: usize) -> Option<NextRun<'_>> {
    let mut cursor = Cursor::new(entries.get(block_len..)?, SCHEMA_VERSION);
    let text = cursor.rest().get(NAME.prefix_len..)?;
    let name_len = cursor.data(&NAME).ok()?.len();
    let (later, left) = skip_short(cursor.rest(), block_len, left)?;
    let (name, run) = to_str(text.get(..text.len() - later.len())?).ok()?.split_at_checked(name_len)?;
    Some(NextRun { name, run, later, left })
}

/// Steps over names under 128 bytes. Gives the rest, and how many are `left` in it.
#[inline]
fn skip_short(mut entries: &[u8], block_len: usize, mut left: usize) -> Option<(&[u8], usize)> {
    // A newer schema may put any bytes between the names.
    while left > 0 && block_len == 0 {
        let len = NAME.length.read(entries.get(..NAME.prefix_len)?);
        if len >= ASCII_LIMIT {
            break;
        }
        entries = entries.get(NAME.prefix_len + len..)?;
        left -= 1;
    }
    Some((entries, left))
}
