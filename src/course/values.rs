//! Values of `grader.toml` and `case.toml` that are checked as they are read, so that an error shows its line.

use std::num::NonZeroU16;
use std::path::Path;
use std::str::FromStr;
use std::time::Duration;

use anyhow::{Result, anyhow, ensure};
use bytesize::ByteSize;
use serde::Deserialize;
use serde::de::DeserializeOwned;
use toml::de::DeTable;

use crate::model::limits::Limits;
use crate::text::decode::decode;
use crate::text::escape::printable;

/// The text of a TOML file however it was saved, with a warning when its encoding had to be assumed.
pub fn toml_text(bytes: &[u8], path: &Path, warnings: &mut Vec<String>) -> Result<String> {
    let decoded = decode(bytes);
    let path = path.display();
    ensure!(
        !decoded.text.contains('\0'),
        "{path} is not text, or is UTF-16 without a byte order mark; save it as UTF-8"
    );
    if decoded.assumed_windows_1252 {
        warnings.push(format!(
            "{path} is not UTF-8, so it was read as Windows-1252. If its letters come out wrong, save it as UTF-8"
        ));
    }
    Ok(decoded.text.replace("\r\n", "\n").replace('\r', "\n").trim_end_matches('\x1a').into())
}

/// An error shows its line, and the likely cause where that is a slip of typing.
pub fn parse_toml<T: DeserializeOwned>(text: &str, path: &Path) -> Result<T> {
    parse_toml_with(text, path, |_| ())
}

/// Like [`parse_toml`], after `change` has been made to the keys.
pub fn parse_toml_with<T: DeserializeOwned>(text: &str, path: &Path, change: fn(&mut DeTable<'_>)) -> Result<T> {
    let read = DeTable::parse(text).and_then(|mut keys| {
        change(keys.get_mut());
        T::deserialize(toml::de::Deserializer::from(keys))
    });
    read.map_err(|mut error| {
        error.set_input(Some(text));
        let at = error.span().map_or(0, |span| span.start);
        let line = text.get(..at).and_then(|before| text.lines().nth(before.matches('\n').count())).unwrap_or("");
        let advice = if line.contains(['“', '”', '‘', '’']) {
            "\nThe line has curly quotes, as word processors make them. Use straight ones."
        } else if line.contains(['\u{A0}', '\u{200B}', '\u{FEFF}']) {
            "\nThe line has a no-break space or an invisible character. Type it again."
        } else if error.message().ends_with("expected `builtin` or `source`") {
            "\nWrite it like reference = { source = \"solution.cpp\" } or reference = { builtin = \"gold-miner\" }."
        } else if line.contains('\\') {
            "\nIn a path, write / in place of \\. Put a pattern in single quotes, where \\ stands for itself."
        } else {
            ""
        };
        let cause = error.to_string().replace("expected f64", "expected a number, without quotes");
        let cause = cause.replace("expected a sequence", "expected a list, such as [\"one\", \"two\"]");
        anyhow!("{}: {}{advice}", path.display(), printable(cause.trim_end()))
    })
}

/// Lets a number through to the conversion, which can then say that its unit is missing.
#[derive(Deserialize)]
#[serde(untagged, expecting = "a quantity with its unit in quotes, such as \"1s\" or \"256MiB\"")]
enum Quantity {
    Text(String),
    Number(f64),
}

impl Quantity {
    fn text(self) -> String {
        match self {
            Self::Text(text) => text,
            Self::Number(number) => number.to_string(),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Quantity")]
pub struct Time(pub Duration);

impl TryFrom<Quantity> for Time {
    type Error = String;

    fn try_from(quantity: Quantity) -> Result<Self, String> {
        quantity.text().parse()
    }
}

impl FromStr for Time {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let sensible = Duration::from_millis(1)..=Duration::from_secs(24 * 3600);
        let duration = humantime::parse_duration(text.trim()).ok().filter(|duration| sensible.contains(duration));
        duration
            .map(Self)
            .ok_or_else(|| format!("{text:?} is not a time from 1ms to 24h; write it like \"2s\" or \"500ms\""))
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "Quantity")]
pub struct Size(pub ByteSize);

impl TryFrom<Quantity> for Size {
    type Error = String;

    fn try_from(quantity: Quantity) -> Result<Self, String> {
        quantity.text().parse()
    }
}

impl FromStr for Size {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let has_unit = text.trim_end().ends_with(char::is_alphabetic);
        let size =
            text.trim().parse().ok().filter(|size| has_unit && (ByteSize::b(1)..=ByteSize::tib(1)).contains(size));
        size.map(Self).ok_or_else(|| format!("{text:?} is not a size from 1B to 1TiB; write it like \"256MiB\""))
    }
}

/// A number from 0 to `MOST`.
#[derive(Clone, Copy, Debug, PartialEq, serde::Serialize, Deserialize)]
#[serde(try_from = "f64")]
pub struct UpTo<const MOST: u32>(pub f64);

impl<const MOST: u32> TryFrom<f64> for UpTo<MOST> {
    type Error = String;

    fn try_from(number: f64) -> Result<Self, String> {
        if (0.0..=f64::from(MOST)).contains(&number) {
            Ok(Self(number))
        } else {
            Err(format!("{number} is out of range; use a number from 0 to {MOST}"))
        }
    }
}

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LimitKeys {
    pub cpu: Option<Time>,
    pub wall: Option<Time>,
    pub memory: Option<Size>,
    pub output: Option<Size>,
    pub disk: Option<Size>,
    pub processes: Option<NonZeroU16>,
}

impl LimitKeys {
    pub fn over(&self, defaults: Limits) -> Result<Limits> {
        let cpu = self.cpu.map_or(defaults.cpu, |time| time.0);
        let wall = self
            .wall
            .map(|time| time.0)
            .or(self.cpu.map(|_| cpu * 3 + Duration::from_secs(2)))
            .unwrap_or(defaults.wall);
        ensure!(wall >= cpu || self.cpu.is_none(), "`wall` is shorter than `cpu`; raise it, or leave it out");
        let output = self.output.map_or(defaults.output, |size| size.0);
        let disk = self.disk.map_or(defaults.disk.max(output * 2u64), |size| size.0);
        Ok(Limits {
            cpu,
            wall,
            memory: self.memory.map_or(defaults.memory, |size| size.0),
            output,
            disk,
            processes: self.processes.map_or(defaults.processes, |count| count.get().into()),
        })
    }
}
