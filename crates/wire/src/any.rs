//! Arbitrary values that a schema allows, and that equal themselves after a round trip: no NaN, no
//! null in place of a value, and only the choices that have a name.

use alloc::string::String;
use alloc::vec::Vec;
use core::ops::RangeInclusive;

use ::arbitrary::unstructured::Int;
pub use ::arbitrary::{Arbitrary, Result as Drawn, Unstructured};

use super::chars::Chars;
use super::charset::Charset;
use super::choices::Named;

/// The most entries that a group gets beyond its minimum count.
const SPARE_ENTRIES: usize = 7;

pub fn any_integer<T: Int>(u: &mut Unstructured<'_>, range: RangeInclusive<T>, null: T) -> Drawn<T> {
    Ok(other_than(u.int_in_range(range.clone())?, null, range))
}

pub fn any_float<'a, T: Arbitrary<'a> + PartialOrd + Copy>(
    u: &mut Unstructured<'a>,
    range: RangeInclusive<T>,
    null: T,
) -> Drawn<T> {
    let value = Some(u.arbitrary()?).filter(|value| range.contains(value)).unwrap_or(*range.start());
    Ok(other_than(value, null, range))
}

fn other_than<T: PartialEq + Copy>(value: T, null: T, range: RangeInclusive<T>) -> T {
    [value, *range.start()].into_iter().find(|value| *value != null).unwrap_or(*range.end())
}

pub fn any_array<'a, T: Copy + Default, const N: usize>(
    u: &mut Unstructured<'a>,
    item: impl Fn(&mut Unstructured<'a>) -> Drawn<T>,
) -> Drawn<[T; N]> {
    let mut array = [T::default(); N];
    array.iter_mut().try_for_each(|place| item(u).map(|value| *place = value))?;
    Ok(array)
}

/// At least one character of `alphabet`, which is ASCII.
pub fn any_chars<const N: usize>(
    u: &mut Unstructured<'_>,
    alphabet: RangeInclusive<u8>,
    charset: Charset<'_>,
) -> Drawn<Chars<N>> {
    let mut array = [0; N];
    let bytes = any_ascii(u, 1..=N, alphabet, charset)?;
    array.iter_mut().zip(bytes).for_each(|(place, byte)| *place = byte);
    Ok(Chars(array))
}

/// Text in `charset`, with a number of bytes in `len`.
pub fn any_ascii(
    u: &mut Unstructured<'_>,
    len: RangeInclusive<usize>,
    alphabet: RangeInclusive<u8>,
    charset: Charset<'_>,
) -> Drawn<Vec<u8>> {
    let most = len.end() / charset.unit();
    let least = len.start().div_ceil(charset.unit()).min(most);
    let count = u.int_in_range(least..=most.min(least + u.len()).min(least + 300))?;
    let text: Drawn<String> = (0..count).map(|_| u.int_in_range(alphabet.clone()).map(char::from)).collect();
    Ok(charset.encode(&text?).unwrap_or_default())
}

pub fn any_bytes(u: &mut Unstructured<'_>, len: RangeInclusive<usize>) -> Drawn<Vec<u8>> {
    let count = u.int_in_range(*len.start()..=(*len.end()).min(len.start() + 300).max(*len.start()))?;
    let mut bytes = alloc::vec![0; count.min(len.start() + u.len() / 2)];
    u.fill_buffer(&mut bytes).map(|()| bytes)
}

/// Text that covers the edge cases: empty, short, with multi-byte characters, or so long that its length
/// prefix is not ASCII.
pub fn any_text(u: &mut Unstructured<'_>, len: RangeInclusive<usize>, is_ascii: bool) -> Drawn<String> {
    let pieces = ["0_W", "a", "\"\n\\", "\0", "-", "畳", "é", "🚀"];
    let mut text = any_list(u, 0..=3, |u| u.choose(&pieces).copied())?.concat();
    if u.int_in_range(0..=15)? == 15 {
        text = text.repeat(60);
    }
    let mut used = 0;
    text.retain(|character| {
        used += character.len_utf8();
        used <= *len.end() && (character.is_ascii() || !is_ascii)
    });
    text.extend(core::iter::repeat_n('x', len.start().saturating_sub(text.len())));
    Ok(text)
}

pub fn any_list<'a, T>(
    u: &mut Unstructured<'a>,
    len: RangeInclusive<usize>,
    item: impl Fn(&mut Unstructured<'a>) -> Drawn<T>,
) -> Drawn<Vec<T>> {
    let most = (*len.end()).min(len.start().saturating_add(SPARE_ENTRIES)).max(*len.start());
    (0..u.int_in_range(*len.start()..=most)?).map(|_| item(u)).collect()
}

pub fn any_choice<T: Named>(u: &mut Unstructured<'_>) -> Drawn<T> {
    let number = if T::CHOICES.is_empty() { 0 } else { u.choose(T::CHOICES)?.0 };
    T::from_number(number).ok_or(::arbitrary::Error::IncorrectFormat)
}

pub fn any_set<T: Named>(u: &mut Unstructured<'_>) -> Drawn<T> {
    let named = T::CHOICES.iter().fold(0, |bits, (bit, _)| bits | 1 << bit);
    T::from_number(i128::from(u.arbitrary::<u64>()?) & named).ok_or(::arbitrary::Error::IncorrectFormat)
}

/// `Arbitrary` for a generated type.
#[doc(hidden)]
#[macro_export]
macro_rules! __arbitrary {
    (needed) => {};
    (variants $type:ty { $($variant:ident,)* }) => {
        $crate::__private::arbitrary!($type, |u| {
            let variants: &[fn(&mut $crate::__private::Unstructured<'_>) -> $crate::__private::Drawn<Self>] =
                &[$(|u| u.arbitrary().map(Self::$variant)),*];
            u.choose(variants)?(u)
        });
    };
    ($type:ty, |$u:pat_param| $body:expr) => {
        impl<'a> $crate::__private::Arbitrary<'a> for $type {
            #[allow(unused_mut)]
            fn arbitrary($u: &mut $crate::__private::Unstructured<'a>) -> $crate::__private::Drawn<Self> {
                $body
            }
        }
    };
}
