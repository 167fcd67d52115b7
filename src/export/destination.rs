//! Writes a kit as a folder or a zip file, over nothing that would be missed.

use std::fs::{self, File, Permissions};
use std::io::{Cursor, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use anyhow::{Context, Result, ensure};
use walkdir::WalkDir;
use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

use super::{Audience, Kit};
use crate::store::files;

/// The comment of our zip files, by which an earlier one is known.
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
        let is_ours = |file| ZipArchive::new(file).is_ok_and(|zip| zip.comment() == MARK.as_bytes());
        ensure!(
            !out.exists() || File::open(out).is_ok_and(is_ours),
            "nothing was written, since {} exists and is no earlier kit. Name a new .zip file with --out",
            out.display()
        );
        let mut zip = ZipWriter::new(Cursor::new(Vec::new()));
        zip.set_comment(MARK)?;
        for (path, bytes) in &self.files {
            let options = SimpleFileOptions::default().compression_level(Some(1));
            zip.start_file(path, options.unix_permissions(if self.programs.contains(path) { 0o755 } else { 0o644 }))?;
            zip.write_all(bytes)?;
        }
        files::write_bytes(out, zip.finish()?.into_inner())
    }
}
