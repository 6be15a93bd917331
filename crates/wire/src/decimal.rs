//! Decimals as text, digit for digit.

use alloc::format;
use core::fmt;

/// Beyond this, a decimal is shown as `5e200`.
const MOST_ZEROS: u32 = 128;

/// Why text is not a value of a decimal type.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ParseDecimalError {
    /// It is not a number such as `-12.50` or `1e-3`.
    #[error("the text is not a decimal number")]
    Syntax,
    /// It has more decimal places than the type, and would have to be rounded.
    #[error("the number has more decimal places than its type")]
    Inexact,
    /// The type cannot hold it.
    #[error("the number is outside the range of its type")]
    OutOfRange,
}

/// `mantissa` × 10^`exponent`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Decimal {
    pub mantissa: i128,
    pub exponent: i32,
}

impl Decimal {
    /// Keeps the text's decimal places, so that what `Display` gives reads back as it was.
    pub fn parse(text: &str) -> Result<Self, ParseDecimalError> {
        let (number, power) = text.split_once(['e', 'E']).unwrap_or((text, "0"));
        let power: i32 = power.parse().map_err(|_| ParseDecimalError::Syntax)?;
        let unsigned = number.strip_prefix(['-', '+']).unwrap_or(number);
        let (whole, places) = unsigned.split_once('.').unwrap_or((unsigned, ""));
        let digits = || whole.bytes().chain(places.bytes());
        if digits().next().is_none() || !digits().all(|digit| digit.is_ascii_digit()) {
            return Err(ParseDecimalError::Syntax);
        }
        let (mut mantissa, mut exponent) = (0_i128, i128::from(power));
        exponent -= i128::try_from(places.len()).unwrap_or_default();
        for digit in digits().map(|digit| i128::from(digit - b'0')) {
            match mantissa.checked_mul(10).and_then(|shifted| shifted.checked_add(digit)) {
                Some(longer) => mantissa = longer,
                None if digit == 0 => exponent += 1,
                None => return Err(ParseDecimalError::OutOfRange),
            }
        }
        let exponent = exponent.try_into().map_err(|_| ParseDecimalError::OutOfRange)?;
        Ok(Self { mantissa: if number.starts_with('-') { -mantissa } else { mantissa }, exponent })
    }

    /// The same number as a mantissa of type `M` and an exponent from `least` to `most`, with as few zeros
    /// added or dropped as it takes.
    pub fn fit<M: TryFrom<i128>>(mut self, least: i32, most: i32) -> Result<(M, i32), ParseDecimalError> {
        if self.mantissa == 0 {
            self.exponent = self.exponent.clamp(least, most);
        }
        while self.exponent > most {
            self.mantissa = self.mantissa.checked_mul(10).ok_or(ParseDecimalError::OutOfRange)?;
            self.exponent -= 1;
        }
        loop {
            let can_drop_zero = self.mantissa % 10 == 0 && self.exponent < most;
            match M::try_from(self.mantissa) {
                Ok(mantissa) if self.exponent >= least => return Ok((mantissa, self.exponent)),
                _ if can_drop_zero => {
                    self = Self { mantissa: self.mantissa / 10, exponent: self.exponent + 1 }
                }
                _ if self.exponent < least => return Err(ParseDecimalError::Inexact),
                _ => return Err(ParseDecimalError::OutOfRange),
            }
        }
    }
}

impl fmt::Display for Decimal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (digits, zeros) = (self.mantissa.unsigned_abs(), self.exponent.unsigned_abs());
        let text = match usize::try_from(zeros).ok().filter(|_| zeros <= MOST_ZEROS) {
            None => format!("{digits}e{}", self.exponent),
            Some(places) if self.exponent < 0 => {
                let mut text = format!("{digits:0>0$}", places + 1);
                text.insert(text.len() - places, '.');
                text
            }
            Some(_) if digits == 0 => "0".into(),
            Some(zeros) => format!("{digits}{:0>zeros$}", ""),
        };
        f.pad_integral(self.mantissa >= 0, "", &text)
    }
}

#[cfg(test)]
mod tests {
    use super::ParseDecimalError::*;
    use super::*;

    #[test]
    fn what_is_shown_reads_back() {
        for (mantissa, exponent, text) in [
            (4_512_250, -3, "4512.250"),
            (-5, -9, "-0.000000005"),
            (0, -2, "0.00"),
            (i64::MIN, -9, "-9223372036.854775808"),
            (12, 2, "1200"),
            (i64::MAX, 30, "9223372036854775807000000000000000000000000000000"),
            (5, i32::MIN, "5e-2147483648"),
        ] {
            assert_eq!(Decimal { mantissa: mantissa.into(), exponent }.to_string(), text);
            assert_eq!(Decimal::parse(text).unwrap().fit(exponent, exponent), Ok((mantissa, exponent)));
        }
        assert_eq!(format!("{:>+7}", Decimal { mantissa: 15, exponent: -1 }), "   +1.5");
    }

    #[test]
    fn nothing_is_rounded_or_wrapped() {
        let cents = |text| Decimal::parse(text)?.fit::<u16>(-2, -2).map(|(cents, _)| cents);
        assert_eq!(
            ["1.5", ".25", "+3.", "1.2500", "1e1", "0e99"].map(cents),
            [150, 25, 300, 125, 1000, 0].map(Ok)
        );
        assert_eq!(["0.001", "1e-2000000000"].map(cents), [Err(Inexact); 2]);
        assert_eq!(["655.36", "-1", "1e2000000000"].map(cents), [Err(OutOfRange); 3]);
        assert_eq!(["", ".", "1,5", " 1", "--1", "1e", "NaN"].map(cents), [Err(Syntax); 7]);
        assert_eq!(Decimal::parse("120000").unwrap().fit::<i8>(-128, 127), Ok((120, 3)));
    }
}
