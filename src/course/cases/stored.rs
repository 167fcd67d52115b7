//! A case as a course stores it, and how it is written as a folder.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::Result;

use crate::course::keys::RunKeys;
use crate::model::case::Case;
use crate::model::data::Data;
use crate::model::step::{Step, Stream};
use crate::store::digest::{Digest, Digester};
use crate::store::files;

pub const INPUT: &str = "input.txt";
pub const EXPECTED: &str = "expected.txt";
pub const EXPECTED_STDERR: &str = "expected-stderr.txt";
pub const SETTINGS: &str = "case.toml";
pub const LIST: &str = "cases.toml";
pub const FILES: &str = "files";
pub const EXPECTED_FILES: &str = "expected-files";

/// What a case adds to the assignment's defaults, beside its input and its answers. A simple case has none of it.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Extras {
    pub keys: RunKeys,
    /// By the name of their placeholders.
    pub named_inputs: BTreeMap<String, Data>,
    pub files: BTreeMap<String, Data>,
}

#[derive(Clone, Debug)]
pub struct StoredCase {
    pub case: Case,
    /// It expects the streams in `missing` to be empty, until the reference has given their answers.
    pub step: Step,
    /// The limits of the step are already multiplied by it.
    pub time_factor: f64,
    pub extras: Extras,
    pub missing: Vec<Stream>,
    /// Its files are meant byte for byte, however odd their encoding looks.
    pub verbatim: bool,
    /// What a message calls the case: the path of its input, or of whatever else makes it a case.
    pub origin: String,
    pub home: Home,
    pub sequence: Option<Sequence>,
}

/// Where a case stands among those that run in order in one folder.
#[derive(Clone, Debug)]
pub struct Sequence {
    /// The folder of the cases in which they are written down.
    pub folder: String,
    pub place: u64,
    /// The background that is set for all of them.
    pub background: Option<String>,
}

/// Where a case's answers are kept.
#[derive(Clone, Debug, Default)]
pub struct Home {
    pub output: Option<PathBuf>,
    pub stderr: Option<PathBuf>,
    /// The folder of the expected files.
    pub files: Option<PathBuf>,
    /// Expected files that are kept elsewhere, by their names in the run's folder.
    pub named_files: BTreeMap<String, PathBuf>,
    /// The `cases.toml` that lists the case, and the case's name there.
    pub list: Option<(PathBuf, String)>,
    /// A command that writes some of the answers anew, and the file in its folder that it writes each to.
    pub made: Option<(String, Vec<(Stream, String)>)>,
}

impl Home {
    pub fn folder(folder: &Path) -> Self {
        let [output, stderr, files] = [EXPECTED, EXPECTED_STDERR, EXPECTED_FILES].map(|name| Some(folder.join(name)));
        Self { output, stderr, files, ..Self::default() }
    }

    /// It is `None` where the case's layout has no file for the stream.
    pub fn path(&self, stream: &Stream) -> Option<PathBuf> {
        match stream {
            Stream::Stdout | Stream::OutputFile(_) => self.output.clone(),
            Stream::Stderr => self.stderr.clone(),
            Stream::File(name) => self.named_files.get(name).cloned().or_else(|| Some(self.files.as_ref()?.join(name))),
        }
    }
}

impl StoredCase {
    /// A case that was made and not read.
    pub fn made(step: Step, extras: Extras, time_factor: f64) -> Self {
        let (case, origin, home) = (Case::named(""), String::new(), Home::default());
        Self { case, step, time_factor, extras, missing: Vec::new(), verbatim: false, origin, home, sequence: None }
    }

    pub fn shares_folder(&self, other: &Self) -> bool {
        self.sequence.as_ref().zip(other.sequence.as_ref()).is_some_and(|(one, other)| one.folder == other.folder)
    }

    /// What a message calls the answer for `stream`.
    pub fn answer_name(&self, stream: &Stream) -> String {
        match self.home.path(stream).filter(|path| self.home.list.is_none() || path.exists()) {
            Some(path) => path.display().to_string(),
            None => format!("{}: the expected {stream}", self.origin),
        }
    }

    /// It covers all that the case itself holds. For a simple case that is its input and its expected output.
    pub fn digest(&self) -> Digest {
        let Extras { keys, named_inputs, files } = &self.extras;
        let mut digester = Digester::new();
        digester.bytes(&*self.step.input).bytes(self.step.expected_output());
        if self.extras != Extras::default() {
            digester.bytes(toml::to_string(keys).unwrap_or_default()).value(named_inputs).value(files);
        }
        if let Some(background) = self.sequence.as_ref().and_then(|sequence| sequence.background.as_ref()) {
            digester.bytes(background);
        }
        for (stream, expected, _) in self.step.contents().filter(|(stream, ..)| !stream.is_output()) {
            digester.value(&(stream.file_name(), expected));
        }
        digester.finish()
    }

    /// The case as the files of one folder. The input, which makes it a case, comes last. The keys of a case in a
    /// sequence are in [`Self::list_of`] instead.
    pub fn as_files(&self) -> Result<Vec<(String, Data)>> {
        let settings = (SETTINGS.into(), self.settings()?.to_string().into_bytes().into());
        let mut all = Vec::from_iter(self.sequence.is_none().then_some(settings));
        all.extend(self.extras.named_inputs.iter().map(|(name, data)| (format!("{name}.txt"), data.clone())));
        all.extend(self.extras.files.iter().map(|(path, data)| (format!("{FILES}/{path}"), data.clone())));
        for (stream, expected, _) in self.step.contents() {
            let path = Home::folder(Path::new("")).path(stream).unwrap_or_default();
            all.push((path.to_string_lossy().into_owned(), expected.clone()));
        }
        all.push((INPUT.into(), self.step.input.clone()));
        Ok(all)
    }

    pub fn write(&self, folder: &Path) -> Result<()> {
        self.as_files()?.iter().try_for_each(|(path, data)| files::write_bytes(&folder.join(path), &**data))
    }

    /// The path and the text of the `cases.toml` of a sequence. Other cases have none.
    pub fn list_of(job: &[Self]) -> Result<Option<(String, String)>> {
        let Some(Sequence { folder, background, .. }) = job.first().and_then(|first| first.sequence.as_ref()) else {
            return Ok(None);
        };
        let listed = |stored: &Self| -> Result<toml::Value> {
            let name = Path::new(&*stored.case.name).strip_prefix(folder)?.to_string_lossy().into_owned();
            Ok(toml::Table::from_iter(stored.settings()?.into_iter().chain([("name".into(), name.into())])).into())
        };
        let mut list = toml::Table::from_iter([("sequence".into(), true.into())]);
        list.extend(background.clone().map(|line| ("background".into(), line.into())));
        list.insert("case".into(), job.iter().map(listed).collect::<Result<Vec<_>>>()?.into());
        Ok(Some((Path::new(folder).join(LIST).to_string_lossy().into_owned(), list.to_string())))
    }

    /// Its keys, without what is the default for a case of its name.
    fn settings(&self) -> Result<toml::Table> {
        let (case, mut table) = (&self.case, toml::Table::try_from(&self.extras.keys)?);
        table.insert("description".into(), case.description.as_str().into());
        for (key, value) in [("weight", case.weight), ("time_factor", self.time_factor)] {
            if value != 1.0 {
                table.insert(key.into(), value.into());
            }
        }
        if case.hidden == is_sample(&case.name) {
            table.insert("hidden".into(), case.hidden.into());
        }
        if self.verbatim {
            table.insert("verbatim".into(), true.into());
        }
        Ok(table)
    }
}

pub fn is_sample(name: &str) -> bool {
    name.rsplit('/').skip(1).any(|group| group == "sample")
}
