//! The keys `forbid` and `require`.

use std::fmt;

use anyhow::{Result, ensure};
use serde::de::value::{MapAccessDeserializer, SeqAccessDeserializer};
use serde::de::{MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer, Serialize};

use crate::model::points::Points;

/// One table, which costs its penalty once.
#[derive(Clone, Debug, Default, Deserialize, Serialize)]
#[serde(default, deny_unknown_fields)]
pub struct CodeRule {
    pub includes: Vec<String>,
    pub imports: Vec<String>,
    pub words: Vec<String>,
    pub constructs: Vec<Construct>,
    pub within: Vec<String>,
    pub penalty: Points,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Construct {
    Loop,
    Recursion,
    Global,
}

impl Construct {
    pub fn phrase(self) -> &'static str {
        match self {
            Self::Loop => "a loop",
            Self::Recursion => "recursion",
            Self::Global => "a global variable",
        }
    }
}

/// One table, or a list of them.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CodeRules(pub(super) Vec<CodeRule>);

/// An untagged enum would hide which key of a table is wrong.
impl<'de> Deserialize<'de> for CodeRules {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Self::default())
    }
}

impl<'de> Visitor<'de> for CodeRules {
    type Value = Self;

    fn expecting(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("a table such as { words = [\"goto\"], penalty = 5 }, or a list of such tables")
    }

    fn visit_map<A: MapAccess<'de>>(self, table: A) -> Result<Self, A::Error> {
        Ok(Self(vec![CodeRule::deserialize(MapAccessDeserializer::new(table))?]))
    }

    fn visit_seq<A: SeqAccess<'de>>(self, list: A) -> Result<Self, A::Error> {
        Vec::deserialize(SeqAccessDeserializer::new(list)).map(Self)
    }
}

impl CodeRules {
    pub fn is_empty(&self) -> bool {
        self.0.iter().all(CodeRule::is_empty)
    }

    /// Refuses an entry that could never be found, since the rule would then treat everyone alike in silence.
    pub fn validate(&self, key: &str) -> Result<()> {
        self.0.iter().try_for_each(|rule| rule.validate(key))
    }
}

impl CodeRule {
    /// Whether it asks about more than the words of a file.
    pub fn needs_shape(&self) -> bool {
        !(self.constructs.is_empty() && self.within.is_empty())
    }

    fn is_empty(&self) -> bool {
        self.includes.is_empty() && self.imports.is_empty() && self.words.is_empty() && self.constructs.is_empty()
    }

    fn validate(&self, key: &str) -> Result<()> {
        ensure!(self.penalty >= Points::ZERO, "`{key}.penalty` is what a broken rule costs, so it cannot be negative");
        let others = if key == "forbid" { "`includes`, `imports`, " } else { "" };
        ensure!(
            !self.is_empty() || self.penalty == Points::ZERO && self.within.is_empty(),
            "`{key}` has a table that {key}s nothing; add {others}`words` or `constructs`"
        );
        ensure!(
            key == "forbid" || self.includes.is_empty() && self.imports.is_empty(),
            "`{key}` takes no `includes` or `imports`; give the names that must be used in `words`"
        );
        let is_name = |name: &str, marks: &str| {
            !name.is_empty() && name.chars().all(|letter| letter.is_alphanumeric() || marks.contains(letter))
        };
        let is_path = |entry: &str| {
            let path = path_parts(entry);
            !path.is_empty() && path.iter().all(|part| is_name(part, "_$"))
        };
        let check = |name: &str, entries: &[String], fits: &dyn Fn(&str) -> bool, advice: &str| {
            let wrong = entries.iter().find(|entry| !fits(entry));
            wrong.map_or(Ok(()), |entry| Err(anyhow::anyhow!("`{key}.{name}` holds {entry:?}; give {advice}")))
        };
        let is_header = |entry: &str| is_name(header_name(entry), "_-+./");
        let is_code = |entry: &str| {
            let is_quoted = ['"', '\''].iter().any(|quote| entry.matches(*quote).count() > 1);
            !entry.trim().is_empty() && !is_quoted
        };
        check("includes", &self.includes, &is_header, "one header's name in each entry, such as \"stack\"")?;
        check("imports", &self.imports, &is_path, "one name in each entry, such as \"java.util.Stack\"")?;
        check(
            "within",
            &self.within,
            &is_path,
            "one function's name in each entry, such as \"reverse\" or \"List.reverse\"",
        )?;
        check("words", &self.words, &is_code, "a word or a piece of code, such as \"goto\"")
    }
}

/// `stack` for `<stack>` or `#include <stack>`.
pub fn header_name(entry: &str) -> &str {
    entry.trim().trim_start_matches("#include").trim_matches(['<', '>', '"', ' '])
}

/// The parts of `java.util.*` or `std::collections`.
pub fn path_parts(entry: &str) -> Vec<&str> {
    let path = entry.trim().trim_start_matches("import ").trim_start_matches("use ").trim_end_matches(';');
    path.split(['.', ':']).filter(|part| !["", "*"].contains(part)).collect()
}
