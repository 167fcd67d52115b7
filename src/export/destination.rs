//! Writes a kit as a folder or a zip file, over nothing that would be missed.

use std::fs::{self, File, Permissions};
use std::io::{Cursor, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{Audience, Kit};
use crate::store::digest::Digester;
use crate::store::files::{self, Files};

const MARK: &str = "Written by grader export";

impl Kit {
    pub fn write(&self, out: &Path) -> Result<()> {
        ensure!(
            !self.cases_folder.as_ref().is_some_and(|cases| files::lies_in(out, cases)),
            "{} is among the assignment's cases; choose another place with --out",
            out.display()
        );
        let is_zip = out.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("zip"));
        if is_zip || self.audience == Audience::Gradescope { self.write_zip(out) } else { self.write_folder(out) }
    }

    /// Nothing else may be in the folder: a case of an earlier kit may since have been hidden.
    fn write_folder(&self, out: &Path) -> Result<()> {
        for entry in WalkDir::new(out).into_iter().filter(|_| out.exists()) {
            let entry = entry.with_context(|| format!("cannot list {}", out.display()))?;
            let planned = entry.path().strip_prefix(out)?.to_str().and_then(|path| self.files.get(path));
            ensure!(
                entry.path().is_dir()
                    || planned.is_some_and(|bytes| fs::read(entry.path()).is_ok_and(|old| old == *bytes)),
                "nothing was written, since {} is in the way. Name a new folder with --out, or remove {}",
                entry.path().display(),
                out.display()
            );
        }
        self.files.iter().try_for_each(|(path, bytes)| files::write_bytes(&out.join(path), bytes))?;
        self.programs.iter().map(|path| out.join(path)).try_for_each(|path| {
            fs::set_permissions(&path, Permissions::from_mode(0o755))
                .with_context(|| format!("cannot make {} executable", path.display()))
        })
    }

    fn write_zip(&self, out: &Path) -> Result<()> {
        ensure!(
            !out.exists() || read_zip(out).is_some_and(|(comment, files)| comment == self.seal(&files).as_bytes()),
            "nothing was written, since {} exists and is no earlier kit of this kind, or has been edited since. Name a \
             new .zip file with --out. Lines of your own for setup.sh belong in the assignment's `kit_setup`",
            out.display()
        );
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.set_comment(self.seal(&self.files))?;
        for (path, bytes) in &self.files {
            let options = SimpleFileOptions::default().compression_level(Some(1));
            zip.start_file(path, options.unix_permissions(if self.programs.contains(path) { 0o755 } else { 0o644 }))?;
            zip.write_all(bytes)?;
        }
        files::write_bytes(out, zip.finish()?.into_inner())
    }

    /// The comment of a zip file, by which an earlier kit for the same audience is known to be as it was written.
    fn seal(&self, files: &Files) -> String {
        format!("{MARK} {}", Digester::new().value(&(self.audience as u8)).files(files).finish())
    }
}

/// Its comment and its files. Those of a zip that is not ours are left unread.
fn read_zip(path: &Path) -> Option<(Vec<u8>, Files)> {
    let mut zip =
        ZipArchive::new(File::open(path).ok()?).ok().filter(|zip| zip.comment().starts_with(MARK.as_bytes()))?;
    let mut files = Files::new();
    for index in 0..zip.len() {
        let mut file = zip.by_index(index).ok()?;
        let bytes = files.entry(String::from_utf8_lossy(file.name_raw()).into()).or_default();
        file.read_to_end(bytes).ok()?;
    }
    Some((zip.comment().into(), files))
}
