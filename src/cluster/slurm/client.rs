//! Calls `sbatch`, `squeue`, `scancel` and `scontrol`.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt;
use std::io::{Seek, Write};
use std::num::NonZeroU16;
use std::os::unix::process::CommandExt;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, anyhow, bail, ensure};

/// Slurm's default `MaxArraySize`.
const USUAL_ARRAY_SIZE: usize = 1001;
/// Options that would hide the job from us, or run something else.
const RESERVED: [&str; 15] = [
    "--array",
    "-a",
    "--job-name",
    "-J",
    "--output",
    "-o",
    "--error",
    "-e",
    "--wait",
    "-W",
    "--wrap",
    "--test-only",
    "--quiet",
    "--clusters",
    "-M",
];
/// Variables that would do the same, and the submitting machine's temporary folder, which means nothing on a node.
const UNSET: [&str; 5] = ["SQUEUE_", "SCANCEL_", "SBATCH_WAIT", "SBATCH_ARRAY_INX", "TMPDIR"];
const ENDED: [&str; 10] = [
    "BOOT_FAIL",
    "CANCELLED",
    "COMPLETED",
    "DEADLINE",
    "FAILED",
    "NODE_FAIL",
    "OUT_OF_MEMORY",
    "PREEMPTED",
    "REVOKED",
    "TIMEOUT",
];

/// The array's job id, and the index in it. Tasks that were cancelled together before they began share a row without one.
pub type TaskId = (u64, Option<usize>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Listed {
    pub state: String,
    pub node: String,
    pub reason: String,
}

impl Listed {
    /// A state that is unknown here counts as live, so that no shard runs twice at once.
    pub fn has_ended(&self) -> bool {
        ENDED.contains(&self.state.as_str())
    }

    /// Slurm signals all of a job's processes, so a task that it ended may have seen a right program die.
    pub fn was_cut_short(&self) -> bool {
        self.has_ended() && self.state != "COMPLETED" && self.state != "FAILED"
    }
}

impl fmt::Display for Listed {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}{}{}", self.state, if self.node.is_empty() { "" } else { " on " }, self.node)
    }
}

pub struct Client<'a> {
    /// The same for every job that writes to one results folder, which is how a later run finds them.
    pub job_name: String,
    pub options: &'a [String],
    pub cores: Option<NonZeroU16>,
}

pub fn check_options(options: &[String]) -> Result<()> {
    let advice = "For another cluster set SLURM_CLUSTERS, which all of Slurm's commands obey";
    ensure!(std::env::var_os("SBATCH_CLUSTERS").is_none(), "SBATCH_CLUSTERS would hide the job; unset it. {advice}");
    for option in options {
        let name =
            if option.starts_with("--") { option.split('=').next() } else { option.get(..2) }.unwrap_or_default();
        ensure!(
            name.starts_with('-') && name != "--" && !name.contains(' ') && option.get(2..3) != Some(" "),
            "--sbatch takes one option with its value, such as --sbatch=--time=30, and {option:?} is not one"
        );
        ensure!(!["--clusters", "-M"].contains(&name), "leave out --sbatch={option}. {advice}");
        ensure!(
            !RESERVED.contains(&name),
            "leave out --sbatch={option}: grader needs its own setting to follow the job"
        );
    }
    Ok(())
}

fn call(program: &str, arguments: &[String], input: Stdio) -> Result<String> {
    let mut command = Command::new(program);
    for (name, _) in std::env::vars_os() {
        if UNSET.iter().any(|start| name.as_encoded_bytes().starts_with(start.as_bytes())) {
            command.env_remove(name);
        }
    }
    // In a group of its own, Ctrl-C cannot end sbatch between making a job and telling us of it.
    let output = command.args(arguments).stdin(input).process_group(0).output();
    let output = output
        .map_err(|cause| anyhow!("cannot run {program}: {cause}; --slurm needs one of a cluster's login nodes"))?;
    ensure!(output.status.success(), "{program} failed: {}", String::from_utf8_lossy(&output.stderr).trim());
    Ok(String::from_utf8_lossy(&output.stdout).into_owned())
}

impl Client<'_> {
    /// The most tasks that one array may have.
    pub fn array_limit(&self) -> Result<usize> {
        let limit = call("scontrol", &["show".into(), "config".into()], Stdio::null()).map(|text| array_limit(&text));
        match limit.unwrap_or(USUAL_ARRAY_SIZE) {
            0 => {
                bail!("this cluster has job arrays switched off; submit each `grade --shard I/N` yourself, then merge")
            }
            limit => Ok(limit),
        }
    }

    /// Returns the job's id. Keeps off the nodes in `avoid`, unless no other node could run the job.
    pub fn submit(&self, script: &[u8], tasks: usize, avoid: &BTreeSet<String>) -> Result<u64> {
        let sbatch = |more: &[String]| {
            // Of two settings the later wins, and any of them beats an SBATCH_ variable.
            let mut arguments = ["--nodes=1", "--ntasks=1", "--export=ALL", "--no-requeue"].map(String::from).to_vec();
            arguments.extend(self.cores.map(|cores| format!("--cpus-per-task={cores}")));
            arguments.extend_from_slice(self.options);
            arguments.extend(["--parsable", "--output=/dev/null", "--error=/dev/null"].map(String::from));
            arguments.extend([format!("--job-name={}", self.job_name), format!("--array=0-{}", tasks - 1)]);
            arguments.extend_from_slice(more);
            let mut file = tempfile::tempfile()?;
            file.write_all(script)?;
            file.rewind()?;
            call("sbatch", &arguments, file.into())
        };
        let excluded =
            self.options.iter().filter_map(|word| word.strip_prefix("--exclude=").or(word.strip_prefix("-x")));
        let excluded: Vec<&str> = excluded.chain(avoid.iter().map(String::as_str)).collect();
        let exclude = [format!("--exclude={}", excluded.join(","))];
        let can_avoid = !avoid.is_empty() && sbatch(&[&exclude[..], &["--test-only".into()]].concat()).is_ok();
        let answer = sbatch(if can_avoid { &exclude } else { &[] })?;
        // A site's wrapper may print more, and a cluster's name may follow the id.
        let id = answer.lines().rev().find_map(|line| line.split(';').next()?.trim().parse().ok());
        id.with_context(|| format!("sbatch gave no job id, but said {:?}", answer.trim()))
    }

    fn ours(&self) -> Vec<String> {
        vec![format!("--user={}", rustix::process::getuid().as_raw()), format!("--name={}", self.job_name)]
    }

    /// Our tasks that Slurm still remembers. Asked by name, since an id that it has forgotten is an error.
    pub fn queue(&self) -> Result<BTreeMap<TaskId, Listed>> {
        let options = ["--noheader", "--all", "--array", "--states=all", "--format=%F|%K|%T|%N|%r"].map(String::from);
        Ok(parse_queue(&call("squeue", &[&options[..], &self.ours()].concat(), Stdio::null())?))
    }

    pub fn cancel(&self) -> Result<()> {
        call("scancel", &self.ours(), Stdio::null()).map(drop)
    }
}

fn array_limit(configuration: &str) -> usize {
    let number_after = |key: &str| {
        let rest = configuration.split_once(key)?.1.trim_start_matches([' ', '=']);
        rest.split(|letter: char| !letter.is_ascii_digit()).next()?.parse::<usize>().ok()
    };
    number_after("MaxArraySize").unwrap_or(USUAL_ARRAY_SIZE).min(number_after("max_array_tasks").unwrap_or(usize::MAX))
}

fn parse_queue(text: &str) -> BTreeMap<TaskId, Listed> {
    let row = |line: &str| {
        let [job, index, state, node, reason] = line.trim().splitn(5, '|').collect::<Vec<_>>().try_into().ok()?;
        let listed = Listed { state: state.into(), node: node.into(), reason: reason.into() };
        Some(((job.parse().ok()?, index.parse().ok()), listed))
    };
    text.lines().filter_map(row).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_lower_of_two_limits_bounds_an_array() {
        assert_eq!(array_limit("MaxArraySize            = 40\nMaxJobCount = 9\n"), 40);
        assert_eq!(array_limit("MaxArraySize = 40\nSchedulerParameters = defer,max_array_tasks=7,bf_window=9\n"), 7);
        assert_eq!(array_limit("MaxArraySize = 0\n"), 0);
        assert_eq!(array_limit(""), USUAL_ARRAY_SIZE);
    }

    #[test]
    fn only_a_known_end_is_an_end() {
        let queue =
            parse_queue("CLUSTER: far\n7|0|COMPLETING|a|None\n7|1|TIMEOUT|b|TimeLimit\n7|2|NOVEL||\n7|3|FAILED|a|\n");
        let seen: Vec<_> =
            queue.iter().map(|(id, task)| (id.1.unwrap(), task.has_ended(), task.was_cut_short())).collect();
        assert_eq!(seen, [(0, false, false), (1, true, true), (2, false, false), (3, true, false)]);
    }
}
