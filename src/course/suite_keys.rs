//! The keys of a suite, as they are written.

use std::collections::BTreeMap;
use std::path::PathBuf;

use anyhow::{Context, Result, bail, ensure};
use serde::Deserialize;

use super::keys::check_path;
use super::values::LimitKeys;
use crate::model::report::Report;
use crate::model::step::Network;

#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct SuiteKeys {
    pub command: String,
    pub report: Option<ReportKeys>,
    pub files: Option<PathBuf>,
    #[serde(default)]
    pub hidden: bool,
    #[serde(default)]
    pub env: BTreeMap<String, String>,
    #[serde(default)]
    pub limits: LimitKeys,
    #[serde(default)]
    pub network: Network,
    /// A kit has this file of the suite's tests in place of the reference.
    pub list: Option<PathBuf>,
}

#[derive(Clone, Debug, Deserialize)]
#[serde(transparent)]
pub struct ReportKeys(toml::Value);

impl ReportKeys {
    pub fn read(&self) -> Result<Report> {
        let text = |key: &str| self.0.get(key).and_then(toml::Value::as_str);
        let number = |value: &toml::Value| value.as_float().or(value.as_integer().map(|whole| whole as f64));
        let path = |key: &str| text(key).map(|path| path.trim_start_matches("./").to_owned());
        let out_of = self.0.get("out_of").and_then(number).filter(|most| most.is_finite() && *most > 0.0);
        Ok(match self.0.as_table().map_or(0, toml::Table::len) {
            0 if self.0.as_str() == Some("tap") => Report::Tap,
            1 if let Some(pattern) = path("junit") => check_path(&pattern).map(|()| Report::Junit(pattern))?,
            1 if let Some(file) = path("gradescope") => Report::Gradescope { file, out_of: 0.0, is_hidden: false },
            2 if let Some((passed, failed)) = text("passed").zip(text("failed")) => Report::Lines {
                passed: with_group("passed", passed, "the test's name")?,
                failed: with_group("failed", failed, "the test's name")?,
            },
            2 if let Some((pattern, out_of)) = text("score").zip(out_of) => {
                Report::Score { pattern: with_group("score", pattern, "the number")?, out_of }
            }
            _ => bail!(
                "write one of \"tap\", {{ junit = \"GLOB\" }}, {{ gradescope = \"FILE\" }}, {{ passed = 'REGEX', failed = \
                 'REGEX' }} and {{ score = 'REGEX', out_of = 50 }}. Without `report`, the exit code decides"
            ),
        })
    }
}

fn with_group(key: &str, pattern: &str, what: &str) -> Result<String> {
    let regex =
        crate::text::pattern::Pattern::new(pattern).with_context(|| format!("`{key}` is no regular expression"))?;
    ensure!(regex.has_group(), "the pattern '{pattern}' of `{key}` has no group; put ( and ) round {what}");
    Ok(pattern.into())
}
