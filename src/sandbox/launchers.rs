//! The names under which a shell line finds a student's programs.
//!
//! Each is a link in the working folder. It leads straight to a native executable, which then gets its name as it was
//! typed. Any other program is started by a read-only script that replaces itself with the program.

use std::fs::{self, File, OpenOptions};
use std::io::{Read, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::Path;

use anyhow::{Context, Result};

use super::disk::Entry;
use super::execution::Ending;
use super::request::PROGRAM_FOLDER;

/// The folder of the scripts, inside the program's.
const SCRIPTS: &str = ".launchers";

/// The helper writes the program's folder at `writable`, and the run finds it at `program`.
pub fn install(launchers: &[(String, Vec<String>)], writable: &Path, program: &Path, work: &Path) -> Result<()> {
    for (number, (name, words)) in launchers.iter().enumerate() {
        let native = match &words[..] {
            [only] => Path::new(only).strip_prefix(PROGRAM_FOLDER).ok().filter(|file| is_native(&writable.join(file))),
            _ => None,
        };
        let target = match native {
            Some(file) => file.to_owned(),
            None => {
                let file = Path::new(SCRIPTS).join(number.to_string());
                fs::create_dir_all(writable.join(SCRIPTS))?;
                let mut options = OpenOptions::new();
                options.write(true).create(true).truncate(true).mode(0o755);
                options.open(writable.join(&file))?.write_all(script(words, program, work)?.as_bytes())?;
                file
            }
        };
        // A file of the same name, such as a stale executable that was handed in, gives way.
        let link = Entry::find(work, name, None, true).and_then(|entry| entry.link_to(&program.join(target)));
        link.with_context(|| format!("cannot make ./{name}"))?;
    }
    Ok(())
}

fn is_native(file: &Path) -> bool {
    let mut start = [0; 2];
    File::open(file).and_then(|mut file| file.read_exact(&mut start)).is_ok() && start != *b"#!"
}

/// Paths stay relative where they can, because a program may print them, and the absolute ones differ between runs.
fn script(words: &[String], program: &Path, work: &Path) -> Result<String> {
    let absolute: Vec<String> =
        words.iter().map(|word| word.replace(PROGRAM_FOLDER, &program.to_string_lossy())).collect();
    let quoted = |words: &[String]| shlex::try_join(words.iter().map(String::as_str));
    let (work, relative, absolute) = (quoted(&[work.display().to_string()])?, quoted(words)?, quoted(&absolute)?);
    Ok(format!("#!/bin/sh\n[ . -ef {work} ] && exec {relative} \"$@\"\nexec {absolute} \"$@\"\n"))
}

/// Where the line cannot be traced, all that is known is how the shell reports a crash of its last command.
pub fn crash_told_by_shell(ending: Ending) -> Option<i32> {
    let crashes = [libc::SIGSEGV, libc::SIGABRT, libc::SIGFPE, libc::SIGBUS, libc::SIGILL];
    crashes.into_iter().find(|signal| [Ending::Exited(128 + signal), Ending::Signalled(*signal)].contains(&ending))
}
