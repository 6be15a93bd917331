//! Numbers. Input may write `1` for a float and `1.0` for an integer, but nothing is rounded
//! into an integer or clamped into a range.
#![allow(clippy::as_conversions, reason = "floats have no other conversions")]

use alloc::format;
use core::fmt;

use serde::de::{Error, Unexpected, Visitor};
use serde::{Deserialize, Deserializer};

use super::FromJson;

/// 2^53 - 1. Above it, a whole float may be the rounding of another integer in the input.
const EXACT: f64 = 9_007_199_254_740_991.0;

struct Integer<T>(T, T);

impl<T: TryFrom<i128> + fmt::Display> Integer<T> {
    fn convert<E: Error>(self, value: i128, unexpected: Unexpected<'_>) -> Result<T, E> {
        T::try_from(value).map_err(|_| E::invalid_value(unexpected, &self))
    }
}

impl<T: TryFrom<i128> + fmt::Display> Visitor<'_> for Integer<T> {
    type Value = T;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "an integer from {} to {}", self.0, self.1)
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<T, E> {
        self.convert(value.into(), Unexpected::Signed(value))
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<T, E> {
        self.convert(value.into(), Unexpected::Unsigned(value))
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<T, E> {
        let whole = value as i64;
        if value.abs() <= EXACT && whole as f64 == value {
            return self.convert(whole.into(), Unexpected::Float(value));
        }
        Err(E::invalid_value(Unexpected::Float(value), &self))
    }
}

struct Float;

impl Visitor<'_> for Float {
    type Value = f64;

    fn expecting(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("a number, \"NaN\", \"Infinity\" or \"-Infinity\"")
    }

    fn visit_i64<E: Error>(self, value: i64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_u64<E: Error>(self, value: u64) -> Result<f64, E> {
        Ok(value as f64)
    }

    fn visit_f64<E: Error>(self, value: f64) -> Result<f64, E> {
        Ok(value)
    }

    fn visit_str<E: Error>(self, text: &str) -> Result<f64, E> {
        match text {
            "NaN" => Ok(f64::NAN),
            "Infinity" => Ok(f64::INFINITY),
            "-Infinity" => Ok(f64::NEG_INFINITY),
            _ => Err(E::invalid_value(Unexpected::Str(text), &self)),
        }
    }
}

fn narrow<E: Error>(wide: f64) -> Result<f32, E> {
    // Rounding to f64 and then to f32 is wrong if the f64 lies exactly between two f32 values, so round from
    // the decimal digits instead.
    let narrow =
        if wide.is_finite() { format!("{wide:e}").parse().unwrap_or(wide as f32) } else { wide as f32 };
    if narrow.is_finite() != wide.is_finite() {
        return Err(E::invalid_value(Unexpected::Float(wide), &"a number in the range of a 32-bit float"));
    }
    Ok(narrow)
}

macro_rules! numbers {
    ($($number:ty),* => |$deserializer:ident| $read:expr) => {$(
        impl FromJson for $number {
            fn from_json<'de, D: Deserializer<'de>>($deserializer: D) -> Result<Self, D::Error> {
                if $deserializer.is_human_readable() { $read } else { Self::deserialize($deserializer) }
            }
        }
    )*};
}

numbers!(u8, u16, u32, u64, i8, i16, i32, i64 => |deserializer| deserializer.deserialize_any(Integer(Self::MIN, Self::MAX)));
numbers!(f64 => |deserializer| deserializer.deserialize_any(Float));
numbers!(f32 => |deserializer| deserializer.deserialize_any(Float).and_then(narrow));
