//! How an output is held against the expected one.

use std::fmt;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Compare {
    /// Byte for byte
    #[default]
    Exact,
    /// Forgives CRLF, spaces at line ends and blank lines at the end
    Trim,
    /// Forgives all white space between words
    Tokens,
    /// The same lines in any order, and otherwise as `trim`.
    #[value(skip)]
    Lines,
    /// The expected text is somewhere in the output.
    #[value(skip)]
    Contains,
    /// The expected pattern matches somewhere in the output.
    #[value(skip)]
    Regex,
    /// The output is not judged.
    #[value(skip)]
    Ignore,
    /// The course's checker decides.
    #[value(skip)]
    #[serde(skip_deserializing)]
    Checker,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Comparison {
    #[serde(rename = "compare")]
    pub mode: Compare,
    pub ignore_case: bool,
    /// CRLF is read as LF, and the white space at both ends of the output is dropped.
    pub strip: bool,
    /// It applies under `tokens` alone.
    pub tolerance: Option<Tolerance>,
    /// Under `tokens`, the white space between the words must be equal too. Kattis packages can ask for that.
    pub keep_spaces: bool,
}

/// A number passes when it is within either bound.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize)]
pub struct Tolerance {
    pub absolute: f64,
    /// A share of the expected number.
    pub relative: f64,
    /// Kattis lets two whole numbers differ too, but only takes a whole word for a number.
    pub is_kattis: bool,
}

impl Compare {
    /// Whether the expected output is a whole output, which a reference can give, and not something to search for.
    pub fn is_whole(self) -> bool {
        self.is_in_order() || self == Self::Lines
    }

    /// Whether it is one of the modes that differ only in white space, and that `--compare` stands in for.
    pub fn is_in_order(self) -> bool {
        matches!(self, Self::Exact | Self::Trim | Self::Tokens)
    }

    pub fn is_search(self) -> bool {
        matches!(self, Self::Contains | Self::Regex)
    }
}

impl fmt::Display for Compare {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::Exact => "exact",
            Self::Trim => "trim",
            Self::Tokens => "tokens",
            Self::Lines => "lines",
            Self::Contains => "contains",
            Self::Regex => "regex",
            Self::Ignore => "ignore",
            Self::Checker => "checker",
        })
    }
}

impl Comparison {
    pub fn plain(mode: Compare) -> Self {
        Self { mode, ..Self::default() }
    }
}

impl Tolerance {
    pub fn of(most: f64) -> Self {
        Self { absolute: most, relative: most, is_kattis: false }
    }
}
