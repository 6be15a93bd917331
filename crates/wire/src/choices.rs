//! The names of an enum's values and of a set's bits.

use core::fmt;

use super::error::ParseEnumError;

/// A generated enum or set.
pub trait Named: Copy {
    const TYPE: &'static str;
    /// The values of an enum, or the positions of a set's bits.
    const CHOICES: &'static [(i128, &'static str)];
    fn number(self) -> i128;
    fn from_number(number: i128) -> Option<Self>;
}

/// A value of an enum or a bit of a set. One from a newer schema has no name.
#[derive(Clone, Copy, Debug)]
pub struct Choice<'a> {
    pub number: i128,
    pub name: Option<&'a str>,
}

impl Choice<'static> {
    #[inline]
    pub fn of<T: Named>(value: T) -> Self {
        Self::among::<T>(value.number())
    }

    #[inline]
    pub(super) fn among<T: Named>(number: i128) -> Self {
        Self { number, name: T::CHOICES.iter().find(|(known, _)| *known == number).map(|(_, name)| *name) }
    }
}

impl fmt::Display for Choice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.name {
            Some(name) => f.pad(name),
            None => self.number.fmt(f),
        }
    }
}

/// The positions of the bits that are set, lowest first.
pub fn bits(set: i128) -> impl Iterator<Item = i128> + Clone {
    let remainders = core::iter::successors(Some(set), |rest| Some(rest & (rest - 1)));
    remainders.take_while(|&rest| rest > 0).map(|rest| rest.trailing_zeros().into())
}

pub(super) fn number_named<T: Named>(name: &str) -> Option<i128> {
    T::CHOICES.iter().find(|(_, known)| *known == name).map(|(number, _)| *number)
}

pub fn parse_enum<T: Named>(text: &str) -> Result<T, ParseEnumError> {
    number_named::<T>(text)
        .or_else(|| text.parse().ok())
        .and_then(T::from_number)
        .ok_or(ParseEnumError(T::TYPE))
}

pub fn debug_enum<T: Named>(value: T, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    match Choice::of(value) {
        Choice { name: Some(name), .. } => f.write_str(name),
        Choice { number, .. } => write!(f, "{}({number})", T::TYPE),
    }
}

/// Writes a set as `{first, second, 0x80}`, with the bits that have no name last.
pub fn debug_set<T: Named>(value: T, f: &mut fmt::Formatter<'_>) -> fmt::Result {
    let mut set = f.debug_set();
    let mut unnamed = value.number();
    for &(bit, name) in T::CHOICES.iter().filter(|(bit, _)| value.number() >> bit & 1 == 1) {
        unnamed &= !(1 << bit);
        set.entry(&format_args!("{name}"));
    }
    if unnamed != 0 {
        set.entry(&format_args!("{unnamed:#x}"));
    }
    set.finish()
}

#[cfg(test)]
mod tests {
    use crate::samples::{Flags as Set, Side};

    #[test]
    fn a_set_shows_bits_without_a_name_last() {
        assert_eq!(format!("{:?} {:?}", Set(0b1001_0110), Set(1)), "{open, held, 0x90} {late}");
        assert_eq!(Set(0b110) & Set(0b011), Set(0b010));
    }

    #[test]
    fn an_enum_reads_back_what_it_displays() {
        assert_eq!(format!("{:>10}|{:>3}", Side::SELL, Side(77)), "      Sell| 77");
        assert!((0..=255).map(Side).all(|value| value.to_string().parse() == Ok(value)));
        for wrong in ["sell", "256", ""] {
            let error = wrong.parse::<Side>().unwrap_err();
            assert_eq!(error.to_string(), "the text names no value of the enum Side");
        }
    }
}
