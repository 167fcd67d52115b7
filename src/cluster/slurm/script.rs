//! The batch script. Each task runs the very command line that submitted it, so no option can be left behind;
//! a variable tells it that it is a task, and which.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Context, Result};
use bstr::ByteSlice;
use serde::{Deserialize, Serialize};

use crate::results::{CoursePrint, Shard, StudentsPrint};
use crate::sandbox::Level;

/// In the shard's folder.
pub const LOG: &str = "slurm.log";
const VARIABLE: &str = "GRADER_SLURM_TASK";

/// The script opens its own log, since `--output` gives `%` and `\` in a path a meaning.
const ENDING: &str = r#"*) exit 2 ;;
esac
umask 077
exec >>"$log" 2>&1
echo "Job ${SLURM_ARRAY_JOB_ID}_$SLURM_ARRAY_TASK_ID on $SLURMD_NODENAME, $(date)"
TMPDIR=${TMPDIR:-${SLURM_TMPDIR:-/tmp}}
case $(stat -f -c %T "$TMPDIR") in
'' | nfs* | lustre | gpfs | ceph | cifs | smb* | afs | panfs | fhgfs) TMPDIR=/tmp ;;
esac
export TMPDIR PATH GRADER_SLURM_TASK
"#;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Task {
    pub part: Shard,
    /// What the submitter saw. A task that sees anything else fails.
    pub course: CoursePrint,
    pub class: StudentsPrint,
    pub share: StudentsPrint,
    /// That of the shards that are done, which a node must match.
    pub level: Option<Level>,
}

impl Task {
    pub fn from_environment() -> Result<Option<Self>> {
        let parse = |text: String| serde_json::from_str(&text).context(format!("{VARIABLE} is grader's own; unset it"));
        std::env::var(VARIABLE).ok().map(parse).transpose()
    }
}

/// The array's indexes count `tasks` from 0, so a high shard number never breaks `MaxArraySize`.
pub fn script(tasks: &[Task], out: &Path) -> Result<Vec<u8>> {
    let mut text = b"#!/bin/sh\ncase $SLURM_ARRAY_TASK_ID in\n".to_vec();
    for (index, task) in tasks.iter().enumerate() {
        let log = std::path::absolute(task.part.folder_in(out).join(LOG))?;
        let start = format!("{index}) {VARIABLE}=").into_bytes();
        text.extend([start, quote(serde_json::to_string(task)?), " log=".into(), quote(log), " ;;\n".into()].concat());
    }
    text.extend(ENDING.as_bytes());
    if let Some(path) = std::env::var_os("PATH") {
        text.extend([b"PATH=".to_vec(), quote(path), b"\n".to_vec()].concat());
    }
    text.extend([b"cd ".to_vec(), quote(std::env::current_dir()?), b" || exit 2\nexec".to_vec()].concat());
    for word in [std::env::current_exe()?.into_os_string()].into_iter().chain(std::env::args_os().skip(1)) {
        text.extend([b" ".to_vec(), quote(word)].concat());
    }
    text.push(b'\n');
    Ok(text)
}

fn quote(word: impl AsRef<OsStr>) -> Vec<u8> {
    [b"'", word.as_ref().as_encoded_bytes().replace("'", r"'\''").as_slice(), b"'"].concat()
}
