//! The flags of Kattis's default output validator, as a comparison.

use serde::{Deserialize, Serialize};

use crate::model::comparison::{Compare, Comparison, Tolerance};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "String", into = "String")]
pub struct KattisFlags {
    text: String,
    pub comparison: Comparison,
}

impl TryFrom<String> for KattisFlags {
    type Error = String;

    fn try_from(text: String) -> Result<Self, String> {
        let mut comparison = Comparison { ignore_case: true, ..Comparison::plain(Compare::Tokens) };
        let mut words = text.split_whitespace();
        while let Some(flag) = words.next() {
            match flag {
                "case_sensitive" => comparison.ignore_case = false,
                "space_change_sensitive" => comparison.keep_spaces = true,
                "float_tolerance" | "float_absolute_tolerance" | "float_relative_tolerance" => {
                    let most = words.next().and_then(|word| word.parse().ok());
                    let most = most.filter(|most: &f64| most.is_finite() && *most >= 0.0);
                    let most = most.ok_or_else(|| format!("{flag} must be followed by a number, such as 1e-6"))?;
                    let tolerance =
                        comparison.tolerance.get_or_insert(Tolerance { is_kattis: true, ..Tolerance::of(0.0) });
                    if flag != "float_relative_tolerance" {
                        tolerance.absolute = most;
                    }
                    if flag != "float_absolute_tolerance" {
                        tolerance.relative = most;
                    }
                }
                _ => {
                    return Err(format!(
                        "{flag} is no flag of Kattis's default validator; use case_sensitive, space_change_sensitive \
                         or float_tolerance"
                    ));
                }
            }
        }
        Ok(Self { text, comparison })
    }
}

impl From<KattisFlags> for String {
    fn from(flags: KattisFlags) -> Self {
        flags.text
    }
}
