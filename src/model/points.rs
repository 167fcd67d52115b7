//! What work is worth, in whole hundredths, so that sums are exact.

use std::fmt;
use std::iter::Sum;
use std::ops::{Add, Sub};

use serde::{Deserialize, Serialize, Serializer};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash, Deserialize)]
#[serde(try_from = "f64")]
pub struct Points(i64);

impl Points {
    pub const ZERO: Self = Self(0);
    pub const HUNDRED: Self = Self(10_000);

    pub const fn from_hundredths(hundredths: i64) -> Self {
        Self(hundredths)
    }

    /// A number with a decimal point or comma. `1,234` is refused, since it could be read in two ways.
    pub fn from_cell(cell: &str) -> Option<Self> {
        let text = cell.replace(',', ".");
        let is_plain = text.chars().all(|character| character.is_ascii_digit() || "+-.E".contains(character));
        let may_be_thousands =
            text.split_once('.').is_some_and(|(whole, decimals)| whole.len() == 1 && decimals.len() == 3);
        text.parse::<f64>().ok().filter(|_| is_plain && !may_be_thousands).and_then(|number| number.try_into().ok())
    }

    pub const fn hundredths(self) -> i64 {
        self.0
    }

    pub fn as_f64(self) -> f64 {
        self.0 as f64 / 100.0
    }

    /// `part / whole` of these points, rounded half up. Nothing of nothing is zero.
    pub fn share(self, part: i128, whole: i128) -> Self {
        if whole == 0 {
            return Self::ZERO;
        }
        Self(((i128::from(self.0) * part * 2 + whole).div_euclid(whole * 2)) as i64)
    }
}

impl TryFrom<f64> for Points {
    type Error = String;

    fn try_from(points: f64) -> Result<Self, String> {
        let hundredths = (points * 100.0).round();
        if points.abs() <= 1e9 && (points * 100.0 - hundredths).abs() < 1e-4 {
            Ok(Self(hundredths as i64))
        } else {
            Err(format!("{points} is not a number of points: use at most two decimals, and at most a billion"))
        }
    }
}

impl Serialize for Points {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.0 % 100 == 0 { serializer.serialize_i64(self.0 / 100) } else { serializer.serialize_f64(self.as_f64()) }
    }
}

/// As short as it can be: `100`, `87.5`, `33.33`.
impl fmt::Display for Points {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.as_f64().fmt(formatter)
    }
}

impl Add for Points {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self(self.0 + other.0)
    }
}

impl Sum for Points {
    fn sum<I: Iterator<Item = Self>>(parts: I) -> Self {
        parts.fold(Self::ZERO, Add::add)
    }
}

impl Sub for Points {
    type Output = Self;

    fn sub(self, other: Self) -> Self {
        Self(self.0 - other.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_share_is_rounded_half_up() {
        let hundred = Points::from_hundredths(10_000);
        assert_eq!(hundred.share(1, 3).to_string(), "33.33");
        assert_eq!(hundred.share(2, 3).to_string(), "66.67");
        assert_eq!(hundred.share(1, 32).to_string(), "3.13");
        assert_eq!(hundred.share(7, 8).to_string(), "87.5");
        assert_eq!(hundred.share(9, 9).to_string(), "100");
    }

    #[test]
    fn a_third_decimal_is_refused() {
        assert_eq!(Points::try_from(0.29), Ok(Points::from_hundredths(29)));
        assert!(Points::try_from(1.005).is_err());
        assert!(Points::try_from(f64::NAN).is_err());
    }
}
