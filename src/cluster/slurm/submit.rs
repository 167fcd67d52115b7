//! Submits the shards that are not done, waits, submits again those that failed, and merges.

use std::collections::{BTreeMap, BTreeSet, HashMap};
use std::fs::{File, TryLockError};
use std::io::Read;
use std::num::NonZeroU16;
use std::os::unix::fs::{FileExt, OpenOptionsExt};
use std::path::Path;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, anyhow, bail};
use signal_hook::consts::{SIGINT, SIGTERM};

use super::client::{Client, Listed, TaskId, check_options};
use super::ledger::Ledger;
use super::script::{LOG, script};
use crate::cluster::fingerprint::Inputs;
use crate::model::fault;
use crate::model::notice::Notice;
use crate::results::{Results, Shard};
use crate::session::{CacheUse, Machine};
use crate::store::digest::Digest;
use crate::store::files;
use crate::text::phrases::{count, indented_list};

const MOST_TRIES: usize = 3;
/// An NFS client may take a minute to see a new file.
const FILE_PATIENCE: Duration = Duration::from_secs(90);
const QUEUE_PATIENCE: Duration = Duration::from_secs(600);
const RESUME: &str = "Run the same command again to go on from the shards that are done";

/// The exit code of a grader that could not finish.
const UNFINISHED: i32 = 3;

pub struct SlurmRequest<'a> {
    pub shards: NonZeroU16,
    pub options: &'a [String],
}

pub enum Update {
    Told(Notice),
    /// How far the tasks in the queue have come.
    Tasks {
        all: usize,
        running: usize,
        waiting: usize,
    },
}

struct Submitter<'a> {
    on_update: &'a dyn Fn(Update),
    client: Client<'a>,
    ledger: Ledger,
    out: &'a Path,
    is_stopped: Arc<AtomicBool>,
    /// What Slurm last said of each shard's latest task.
    last_seen: HashMap<Shard, Listed>,
}

pub fn grade(
    request: &SlurmRequest<'_>,
    inputs: &Inputs<'_>,
    machine: &Machine,
    out: &Path,
    on_update: &dyn Fn(Update),
) -> Result<Results> {
    let is_afresh = matches!(machine.cache, CacheUse::Afresh);
    check_options(request.options)?;
    let job_name = format!("grader-{}", Digest::of(out.canonicalize()?.as_os_str().as_encoded_bytes()));
    let client = Client { job_name, options: request.options, cores: machine.jobs };
    let mut lock = lock(out)?;
    let ledger = Ledger::new(inputs, request.shards, machine.level, out)?;
    let earlier = client.queue()?;

    let is_stopped = Arc::new(AtomicBool::new(false));
    for signal in [SIGINT, SIGTERM] {
        // A second signal ends us at once, in case Slurm does not answer.
        signal_hook::flag::register_conditional_shutdown(signal, UNFINISHED, Arc::clone(&is_stopped))?;
        signal_hook::flag::register(signal, Arc::clone(&is_stopped))?;
    }
    let mut submitter = Submitter { on_update, client, ledger, out, is_stopped, last_seen: HashMap::new() };

    // The lock's file says what the jobs that are out were made from.
    let (plan, mut earlier_plan) = (submitter.ledger.digest().to_string(), String::new());
    lock.read_to_string(&mut earlier_plan).unwrap_or_default();
    if earlier.values().any(|task| !task.has_ended()) {
        if is_afresh || earlier_plan != plan {
            submitter.note("Cancelling the jobs of an earlier run, which are out of date".into());
            submitter.client.cancel()?;
        } else {
            submitter.note("Waiting for the jobs of an earlier run".into());
        }
        submitter.watch(&BTreeMap::new())?;
    }
    lock.write_all_at(plan.as_bytes(), 0)?;
    for shard in submitter.ledger.shards() {
        files::create_private_folder(&shard.folder_in(out))?;
        if is_afresh {
            submitter.ledger.discard(shard)?;
        } else {
            submitter.ledger.load(shard);
        }
    }
    submitter.grade()?;

    let advice =
        "keep to nodes of one kind, as with --sbatch=--constraint=FEATURE, and pass --no-cache to start afresh";
    submitter.ledger.merge().map_err(|error| fault::ours(anyhow!("{error:#}\nWith --slurm, {advice}")))
}

fn lock(out: &Path) -> Result<File> {
    let path = out.join(".slurm");
    let file = File::options().read(true).write(true).create(true).truncate(false).mode(0o600).open(&path);
    let file = file.with_context(|| format!("cannot write {}", path.display()))?;
    // Some shared file systems have no locks. Two runs at once then waste work, but spoil no grade.
    if let Err(TryLockError::WouldBlock) = file.try_lock() {
        bail!("another `grade --slurm` is writing to {}; wait for it, or stop it with Ctrl-C", out.display());
    }
    Ok(file)
}

impl Submitter<'_> {
    fn note(&self, text: String) {
        (self.on_update)(Update::Told(Notice::Note(text)));
    }

    fn warn(&self, text: String) {
        (self.on_update)(Update::Told(Notice::Warning(text)));
    }

    fn grade(&mut self) -> Result<()> {
        let all = self.ledger.shards().len();
        let mut wanted: Vec<Shard> = self.ledger.undone().into_keys().collect();
        if wanted.len() < all {
            self.note(format!("Already done: {} of {}", all - wanted.len(), count(all, "shard")));
        }
        let (mut tries, mut avoid) = (HashMap::<Shard, usize>::new(), BTreeSet::new());
        while !wanted.is_empty() {
            let submitted = self.submit(&wanted, &avoid);
            let tasks = if tries.is_empty() { submitted } else { submitted.map_err(fault::ours) }?;
            tasks.values().for_each(|shard| *tries.entry(*shard).or_default() += 1);
            self.watch(&tasks)?;
            self.collect(tasks.values().copied().collect())?;

            let undone = self.ledger.undone();
            for (shard, lack) in tasks.values().filter_map(|shard| undone.get_key_value(shard)) {
                let seen = self.last_seen.get(shard).filter(|seen| seen.has_ended());
                let fate = seen.map_or("Slurm has forgotten its task".into(), Listed::to_string);
                self.warn(format!("shard {shard} {lack} ({fate})"));
                // A broken node is the one that is always free, so it would be given every retry.
                let node = seen.filter(|seen| !seen.was_cut_short()).map(|seen| seen.node.clone());
                avoid.extend(node.or(self.ledger.part(*shard).map(|part| part.stamp.machine.clone())));
            }
            avoid.remove("");
            wanted =
                undone.into_keys().filter(|shard| tries.get(shard).is_none_or(|tries| *tries < MOST_TRIES)).collect();
        }
        let failures: Vec<String> =
            self.ledger.unusable().into_iter().map(|shard| self.describe_failure(shard)).collect();
        if failures.is_empty() {
            return Ok(());
        }
        let (shards, list) = (count(failures.len(), "shard"), indented_list(&failures));
        Err(fault::ours(anyhow!("{shards} failed {MOST_TRIES} times:\n{list}\nMend the cause. {RESUME}.")))
    }

    /// Submits as many as Slurm will take now, which is at least one.
    fn submit(&mut self, shards: &[Shard], avoid: &BTreeSet<String>) -> Result<BTreeMap<TaskId, Shard>> {
        let mut tasks = BTreeMap::new();
        for array in shards.chunks(self.client.array_limit()?) {
            self.pause(Duration::ZERO)?;
            let script = script(&self.ledger.tasks(array), self.out)?;
            match self.client.submit(&script, array.len(), avoid) {
                Ok(job) => {
                    self.note(format!("Submitted {} as job {job}", count(array.len(), "shard")));
                    tasks.extend(array.iter().enumerate().map(|(index, shard)| ((job, Some(index)), *shard)));
                    self.last_seen.retain(|shard, _| !array.contains(shard));
                }
                Err(error) if tasks.is_empty() => {
                    bail!(
                        "{error:#}\nPass what your site asks for, such as --sbatch=--account=NAME, or use fewer shards"
                    )
                }
                Err(error) => {
                    self.warn(format!("the other shards must wait for these, since {error:#}"));
                    break;
                }
            }
        }
        Ok(tasks)
    }

    /// Returns when no job of ours is left in the queue.
    fn watch(&mut self, tasks: &BTreeMap<TaskId, Shard>) -> Result<()> {
        let (started, on_update, mut all) = (Instant::now(), self.on_update, tasks.len());
        let (mut answered, mut told) = (started, BTreeSet::new());
        let mut tell_once = |text: String| {
            if told.insert(text.clone()) {
                on_update(Update::Told(Notice::Note(text)));
            }
        };
        loop {
            // Slurm's manual asks for few calls, so a long job is asked about seldom.
            self.pause((started.elapsed() / 10).clamp(Duration::from_millis(500), Duration::from_secs(30)))?;
            let queue = match self.client.queue() {
                Ok(queue) => queue,
                Err(error) if answered.elapsed() < QUEUE_PATIENCE => {
                    tell_once(format!("Still waiting, though {error:#}"));
                    continue;
                }
                Err(error) => return Err(fault::ours(anyhow!("{error:#}\nThe jobs were left running. {RESUME}."))),
            };
            answered = Instant::now();
            for (id, shard) in tasks {
                let has_ended = self.last_seen.get(shard).is_some_and(Listed::has_ended);
                let seen = queue.get(id).or(queue.get(&(id.0, None)).filter(|_| !has_ended));
                self.last_seen.extend(seen.map(|seen| (*shard, seen.clone())));
            }
            let live: Vec<&Listed> = queue.values().filter(|task| !task.has_ended()).collect();
            if live.is_empty() {
                return Ok(());
            }
            let waiting: Vec<_> = live.iter().filter(|task| task.state == "PENDING").collect();
            for task in waiting.iter().filter(|task| !["None", "Priority", "Resources"].contains(&&*task.reason)) {
                tell_once(format!("Slurm keeps a task waiting: {}", task.reason));
            }
            all = all.max(live.len());
            on_update(Update::Tasks { all, running: live.len() - waiting.len(), waiting: waiting.len() });
        }
    }

    /// Reads the results of shards whose tasks have ended, and waits for those that should be there.
    fn collect(&mut self, mut shards: Vec<Shard>) -> Result<()> {
        let (started, mut is_told) = (Instant::now(), false);
        loop {
            for shard in &shards {
                if self.last_seen.get(shard).is_some_and(Listed::was_cut_short) {
                    self.ledger.discard(*shard)?;
                } else {
                    self.ledger.load(*shard);
                }
            }
            let has_failed = |seen: &Listed| seen.has_ended() && seen.state != "COMPLETED";
            shards.retain(|shard| {
                self.ledger.part(*shard).is_none_or(|part| part.has_ungraded())
                    && !self.last_seen.get(shard).is_some_and(has_failed)
            });
            if shards.is_empty() || started.elapsed() > FILE_PATIENCE {
                return Ok(());
            }
            if !std::mem::replace(&mut is_told, true) {
                let (shards, seconds) = (count(shards.len(), "shard"), FILE_PATIENCE.as_secs());
                self.note(format!("Waiting up to {seconds} s for the results of {shards} to appear"));
            }
            self.pause(Duration::from_secs(1))?;
        }
    }

    /// Sleeps, but after Ctrl-C cancels the jobs and fails.
    fn pause(&self, time: Duration) -> Result<()> {
        let started = Instant::now();
        while !self.is_stopped.load(Ordering::Relaxed) {
            if started.elapsed() >= time {
                return Ok(());
            }
            std::thread::sleep(Duration::from_millis(50));
        }
        Err(fault::ours(match self.client.cancel() {
            Ok(()) => anyhow!("stopped, and cancelled the jobs. {RESUME}."),
            Err(error) => {
                anyhow!("stopped, but {error:#}\nCancel the jobs with: scancel --name={}", self.client.job_name)
            }
        }))
    }

    fn describe_failure(&self, shard: Shard) -> String {
        let path = shard.folder_in(self.out).join(LOG);
        let fate = self.last_seen.get(&shard).map(|seen| format!(" ({seen})")).unwrap_or_default();
        let Ok(log) = std::fs::read(&path) else {
            return format!(
                "shard {shard}{fate} wrote no log; is {} on a file system that the nodes share?",
                self.out.display()
            );
        };
        let log = String::from_utf8_lossy(&log);
        let last_words =
            log.rfind("error: ").and_then(|start| log.get(start..)).or(log.lines().last()).unwrap_or_default();
        format!("shard {shard}{fate}; its log is {}, which says:\n{}", path.display(), last_words.trim_end())
    }
}
