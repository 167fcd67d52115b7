//! Whole submissions and downloads, through the module's public functions.

mod archives;
mod attempts;
mod layouts;
mod messes;
mod programs;
mod projects;

use std::io::{Cursor, Write};
use std::path::Path;

use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;

use super::download::DownloadKind;
use super::item::Item;
use super::*;
use crate::model::language::Language;

const MAIN: &[u8] = b"int main() { return 0; }\n";
const OTHER_MAIN: &[u8] = b"int main() { return 1; }\n";

type FileList<'a> = [(&'a str, &'a [u8])];

pub fn seeded() -> Config {
    Config { rng_seed: RngSeed::Fixed(4), failure_persistence: None, ..Config::default() }
}

fn any_language() -> Rules {
    Rules { languages: Language::builtin(), ..Rules::default() }
}

fn only(name: &str) -> Rules {
    let mut rules = any_language();
    rules.languages.retain(|language| language.name == name);
    rules
}

fn providing(name: &str, bytes: &[u8], replace: bool) -> Rules {
    Rules { provided: vec![ProvidedFile { name: name.into(), bytes: bytes.into(), replace }], ..any_language() }
}

fn zip(files: &FileList) -> Vec<u8> {
    let mut writer = zip::ZipWriter::new(Cursor::new(Vec::new()));
    for (name, bytes) in files {
        writer.start_file(*name, zip::write::SimpleFileOptions::default()).unwrap();
        writer.write_all(bytes).unwrap();
    }
    writer.finish().unwrap().into_inner()
}

fn tar_gz(files: &FileList) -> Vec<u8> {
    let mut builder = tar::Builder::new(flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast()));
    for (name, bytes) in files {
        let mut header = tar::Header::new_gnu();
        header.set_size(bytes.len() as u64);
        builder.append_data(&mut header, name, *bytes).unwrap();
    }
    builder.into_inner().unwrap().finish().unwrap()
}

fn on_disk(files: &FileList) -> TempDir {
    let folder = tempfile::tempdir().unwrap();
    for (name, bytes) in files {
        let path = folder.path().join(name);
        std::fs::create_dir_all(path.parent().unwrap()).unwrap();
        std::fs::write(path, bytes).unwrap();
    }
    folder
}

/// Treats files that are already in memory as one submission.
fn from_files(files: Files, rules: &Rules) -> Opened {
    let item = |(path, bytes): (String, Vec<u8>)| {
        Some(Item { path: paths::safe(&path)?, content: item::Content::Bytes(blob::Blob::from_bytes(bytes)) })
    };
    let hand_in = HandIn { items: files.into_iter().filter_map(item).collect(), ..HandIn::default() };
    hand_in.open(rules).unwrap_or_else(|error| Opened {
        tests: Default::default(),
        root: String::new(),
        notes: Vec::new(),
        broken_rules: Vec::new(),
        files: Files::new(),
        program: Err(Refusal::Unusable(format!("{error:#}"))),
    })
}

fn open_path(path: &Path, rules: &Rules) -> Opened {
    read_one(path).unwrap().open(rules).unwrap()
}

fn open_with(files: &FileList, rules: &Rules) -> Opened {
    from_files(files.iter().map(|(name, bytes)| (name.to_string(), bytes.to_vec())).collect(), rules)
}

fn open(files: &FileList) -> Opened {
    open_with(files, &any_language())
}

impl Opened {
    #[track_caller]
    fn sources(&self) -> &Sources {
        self.program.as_ref().unwrap()
    }

    fn names(&self) -> Vec<&str> {
        self.files.keys().map(String::as_str).collect()
    }

    fn text(&self, name: &str) -> &str {
        std::str::from_utf8(&self.files[name]).unwrap()
    }

    #[track_caller]
    fn assert_noted(&self, part: &str) {
        assert!(self.notes.iter().any(|note| note.contains(part)), "{part} is not in {:?}", self.notes);
    }

    #[track_caller]
    fn assert_refused(&self, part: &str) {
        assert!(matches!(&self.program, Err(Refusal::Unusable(cause)) if cause.contains(part)), "{:?}", self.program);
    }
}
