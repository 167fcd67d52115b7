//! An assignment's cases, as they are stored.

mod layout;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use anyhow::{Context, Result, bail, ensure};
use bstr::ByteSlice;
use serde::Deserialize;

pub use layout::{EXPECTED, INPUT, SETTINGS};

use crate::course::{Assignment, UpTo, parse_toml};
use crate::store::digest::{Digest, Digester};
use crate::store::files;
use crate::text::decode::has_utf16_bom;
use crate::text::phrases::indented_list;

/// What a program is given, and what it should give.
#[derive(Clone, Debug)]
pub struct Case {
    pub name: Arc<str>,
    pub description: String,
    pub weight: f64,
    pub hidden: bool,
    pub time_factor: f64,
    pub input: Vec<u8>,
    pub expected: Vec<u8>,
}

/// A case whose answer has not yet been checked against the reference.
#[derive(Clone, Debug)]
pub struct StoredCase {
    /// Its `expected` is empty when there is no answer file.
    pub case: Case,
    pub has_answer: bool,
    /// Whether its files are meant byte for byte, however odd their encoding looks.
    pub verbatim: bool,
    pub input_path: PathBuf,
    pub answer_path: PathBuf,
}

pub struct Suite {
    pub cases: Vec<StoredCase>,
    /// Kattis compares by tokens, so its answers are not kept to the byte.
    pub is_kattis: bool,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Settings {
    description: String,
    weight: Option<UpTo<1_000_000>>,
    hidden: Option<bool>,
    time_factor: Option<UpTo<1000>>,
    verbatim: bool,
}

impl Case {
    /// A case that is not stored anywhere.
    pub fn unnamed(input: Vec<u8>, expected: Vec<u8>, time_factor: f64) -> Self {
        Self { name: "".into(), description: String::new(), weight: 1.0, hidden: false, time_factor, input, expected }
    }

    pub fn digest(&self) -> Digest {
        Digester::new().bytes(&self.input).bytes(&self.expected).finish()
    }

    /// The text of its `case.toml`, without what is the default for a case of its name.
    pub fn settings_text(&self) -> String {
        let mut table = toml::Table::new();
        table.insert("description".into(), self.description.as_str().into());
        for (key, value) in [("weight", self.weight), ("time_factor", self.time_factor)] {
            if value != 1.0 {
                table.insert(key.into(), value.into());
            }
        }
        if self.hidden == is_sample(&self.name) {
            table.insert("hidden".into(), self.hidden.into());
        }
        table.to_string()
    }
}

fn is_sample(name: &str) -> bool {
    name.rsplit('/').skip(1).any(|group| group == "sample")
}

/// Sorted by name. There may be none.
pub fn read(assignment: &Assignment) -> Result<Suite> {
    let locate = |path: &Path| assignment.tree.locate(&assignment.cases.join(path));
    let read = |path: &Path| assignment.tree.read(&assignment.cases.join(path));
    let files = assignment.tree.list(&assignment.cases)?;
    let layout = layout::recognise(&files);
    let strays: Vec<String> = layout.strays.iter().map(|path| locate(path).display().to_string()).collect();
    ensure!(
        strays.is_empty(),
        "these files look like part of a case, but belong to none:\n{}\nA case is a folder with {INPUT} and {EXPECTED}, \
         inputN.txt with ansN.txt, or NAME.in with NAME.ans. Mend the names, or move the files away.",
        indented_list(&strays)
    );
    if let Some([one, other]) = layout.places.windows(2).find(|pair| pair[0].name == pair[1].name) {
        let (one_path, other_path) = (locate(&one.input), locate(&other.input));
        bail!("{} and {} are both the case {}; rename one", one_path.display(), other_path.display(), one.name);
    }

    let mut cases = Vec::new();
    for place in layout.places {
        let settings: Settings = match &place.settings {
            Some(path) => parse_toml(&read(path)?, &locate(path))?,
            None => Settings::default(),
        };
        let time_factor = settings.time_factor.map_or(1.0, |factor| factor.0);
        ensure!(
            time_factor > 0.0,
            "{}: `time_factor` must be more than 0",
            locate(&place.input.with_file_name(SETTINGS)).display()
        );
        let has_answer = place.has_answer;
        let case = Case {
            description: settings.description,
            weight: settings.weight.map_or(1.0, |weight| weight.0),
            hidden: settings.hidden.unwrap_or(!is_sample(&place.name)),
            time_factor,
            input: read(&place.input)?,
            expected: if has_answer { read(&place.answer)? } else { Vec::new() },
            name: place.name.into(),
        };
        let (input_path, answer_path) = (locate(&place.input), locate(&place.answer));
        cases.push(StoredCase { case, has_answer, verbatim: settings.verbatim, input_path, answer_path });
    }
    Ok(Suite { cases, is_kattis: layout.is_kattis })
}

/// Writes `case` as `folder`. The input, which makes it a case, comes last.
pub fn write(case: &Case, folder: &Path) -> Result<()> {
    files::write_bytes(&folder.join(SETTINGS), case.settings_text())?;
    files::write_bytes(&folder.join(EXPECTED), &case.expected)?;
    files::write_bytes(&folder.join(INPUT), &case.input)
}

/// Like [`read`], for work that is pointless without a case.
pub fn read_some(assignment: &Assignment) -> Result<Suite> {
    let suite = read(assignment)?;
    suite.cases.first().with_context(|| {
        format!(
            "{} holds no case. Add a folder with an {INPUT} there, point `cases` at another folder, or run `grader generate`",
            assignment.tree.locate(&assignment.cases).display()
        )
    })?;
    Ok(suite)
}

/// What an editor did to a file that no student's program expects.
pub fn odd_encoding(bytes: &[u8]) -> Option<&'static str> {
    if has_utf16_bom(bytes) {
        Some("is saved as UTF-16")
    } else {
        bytes.starts_with(b"\xEF\xBB\xBF").then_some("starts with a byte order mark (BOM)")
    }
}

pub fn odd_line_ends(bytes: &[u8]) -> Option<&'static str> {
    if bytes.contains_str("\r\n") {
        Some("has Windows line ends (CRLF)")
    } else {
        (bytes.contains(&b'\r') && !bytes.contains(&b'\n')).then_some("has old Mac line ends (CR)")
    }
}
