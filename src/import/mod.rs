//! Turns another autograder's assignment into ordinary keys and cases, so that nothing else has to know its format.

mod classroom;
mod draft;
mod gradescope;
mod shell;
mod source;
mod submit;
mod workflow;

use std::fs;
use std::path::Path;

use anyhow::{Context, Result, bail, ensure};

use self::source::Source;
use crate::course::{Course, Tree};
use crate::store::{editable, files};
use crate::text::decode::decode;
use crate::text::escape::shell_word;

/// Adds the assignment at `source` to the course whose configuration is, or will be, `config`. Returns what to tell
/// the teacher. After an error the course is as it was.
pub fn import(source: &Path, name: Option<&str>, config: &Path) -> Result<String> {
    let (shown, root) = (source.display(), config.parent().unwrap_or(Path::new("")));
    let source = source.canonicalize().with_context(|| format!("cannot read {shown}"))?;
    ensure!(
        !files::lies_in(config, &source),
        "{} would lie in {shown}, all of which students' programs can read. Run this in a folder outside it",
        config.display()
    );
    let own_name = if source.is_dir() { source.file_name() } else { source.file_stem() };
    let name = name.or(own_name.and_then(|name| name.to_str())).unwrap_or_default();
    ensure!(
        name.starts_with(char::is_alphanumeric) && !name.contains(|letter: char| letter == '/' || letter.is_control()),
        "{name:?} cannot name an assignment; give --name a word such as hw1"
    );
    let (project, cases) = (format!("projects/{name}"), format!("cases/{name}"));
    for taken in [&project, &cases].map(|path| root.join(path)) {
        ensure!(taken.symlink_metadata().is_err(), "{} exists; move it away, or give another --name", taken.display());
    }

    let stage = tempfile::Builder::new().prefix(".partial-").tempdir_in(root.join("."));
    let stage = stage.with_context(|| format!("cannot write beside {}", config.display()))?;
    let (staged, unpacked) = (stage.path().join("project"), stage.path().join("unpacked"));
    let source = Source::open(&source, &unpacked).with_context(|| format!("cannot read {shown}"))?;
    let draft = if source.has(gradescope::SCRIPT) {
        source.copy(&staged.join(gradescope::SOURCE)).and_then(|()| gradescope::draft(&source))
    } else {
        source.copy(&staged).and_then(|()| classroom::draft(&source))
    };
    let draft = draft.with_context(|| format!("cannot import {shown}"))?;

    let add = |before: &[u8]| with_assignment(before, name, &draft.toml(name, &project), config);
    add(&fs::read(config).unwrap_or_default())?;
    // The configuration comes last, so that it never names what is not there.
    let place = || -> Result<()> {
        fs::create_dir_all(root.join("projects"))?;
        fs::rename(&staged, root.join(&project))?;
        if let Some(list) = draft.list_of_cases() {
            files::write_bytes(&root.join(&cases).join("cases.toml"), list)?;
        }
        editable::edit(config, add)
    };
    place().inspect_err(|_| [&project, &cases].iter().for_each(|made| _ = fs::remove_dir_all(root.join(made))))?;
    Ok(format!(
        "Added {name} to {}, and copied {shown} to {project}.\n{}Next: grader grade {} SUBMISSIONS\n",
        config.display(),
        draft.account(&cases),
        shell_word(name)
    ))
}

/// The configuration with `keys` at its end. All that it held stays as it was written.
fn with_assignment(before: &[u8], name: &str, keys: &str, config: &Path) -> Result<Vec<u8>> {
    let read = |bytes: &[u8]| Course::parse(Some(config), Tree::Disk(config.with_file_name("")), bytes);
    if read(before)?.assignment_names().any(|other| other == name) {
        bail!("{} has an assignment named {name:?}; take it out, or give another --name", config.display());
    }
    let text = String::from_utf8(before.into()).unwrap_or_else(|_| decode(before).text);
    let gap = if text.is_empty() {
        ""
    } else if text.ends_with('\n') {
        "\n"
    } else {
        "\n\n"
    };
    let added = [gap, keys].concat().replace('\n', if text.contains("\r\n") { "\r\n" } else { "\n" });
    let after = (text + &added).into_bytes();
    read(&after).context("nothing was written, since the configuration would then have a mistake").map(|_| after)
}
