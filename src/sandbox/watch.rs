//! Watches a running program: drains its pipes, enforces its limits and ends all of its processes.

use std::collections::VecDeque;
use std::io::{self, ErrorKind, PipeReader, Read, Write};
use std::os::fd::IntoRawFd;
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Result, bail};
use rustix::event::{PollFd, PollFlags, poll};

use super::folder::Folder;
use super::helper::Channel;
use super::platform::LineTracer;
use super::process_tree::ProcessTree;
use super::spawn::Running;
use super::wire::{self, Job, Tag};
use super::{Ending, Execution, Limit, launchers};

const TICK: Duration = Duration::from_millis(10);
/// Waking a reader is charged to the writer. Letting output gather keeps a program that flushes every line as fast as
/// it would be with a file, and lets a short run end without waking us at all.
const FIRST_REST: Duration = Duration::from_millis(5);
const REST: Duration = Duration::from_millis(1);
const SMALL_READ: usize = 16 << 10;
const STDERR_HEAD: usize = 8 << 10;
const STDERR_TAIL: usize = 2 << 10;

static CHILD_ENDED: AtomicI32 = AtomicI32::new(-1);

extern "C" fn on_child_ended(_signal: i32) {
    // SAFETY: `write` is safe in a signal handler, and the descriptor stays open for the life of the process.
    unsafe { libc::write(CHILD_ENDED.load(Ordering::Relaxed), [0u8].as_ptr().cast(), 1) };
}

pub struct Watcher {
    child_ended: PipeReader,
    chunk: Vec<u8>,
}

#[derive(Default)]
struct Streams {
    stdout_size: u64,
    stderr_size: usize,
    stderr_head: Vec<u8>,
    stderr_tail: VecDeque<u8>,
}

impl Watcher {
    pub fn new() -> Result<Self> {
        let (child_ended, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&child_ended, true)?;
        rustix::io::ioctl_fionbio(&writer, true)?;
        CHILD_ENDED.store(writer.into_raw_fd(), Ordering::Relaxed);
        // SAFETY: the handler only makes one call that is safe there.
        unsafe { libc::signal(libc::SIGCHLD, on_child_ended as *const () as libc::sighandler_t) };
        Ok(Self { child_ended, chunk: vec![0; 64 << 10] })
    }

    /// Returns only when every process of the run has ended, even on an error.
    pub fn watch(&mut self, running: Running, job: &Job, folder: &Folder, channel: &mut Channel) -> Result<Execution> {
        let tracer = running.is_traced.then(|| LineTracer::new(running.pid, &job.launchers));
        let (mut tree, mut streams) = (ProcessTree::new(running.pid, tracer), Streams::default());
        let stopped_for = self.wait_for_end(&running, job, folder, channel, &mut tree, &mut streams);
        // This is read first, because the signals with which we end what is left are not the program's doing.
        let traced_signal = tree.launched_signal();
        tree.end_all()?;
        let stopped_for = stopped_for?;
        while self.drain(&running, job, channel, &mut streams)? > 0 {}

        let limits = &job.limits;
        let is_untraced_line = !running.is_traced && !job.launchers.is_empty();
        let launched_signal =
            if is_untraced_line { tree.ending.and_then(launchers::crash_told_by_shell) } else { traced_signal };
        // Chatter beside an output file costs nothing by itself, but is the best name for a run that had to be stopped.
        let output_size = streams.judged_size(job).max(if stopped_for.is_some() { streams.stdout_size } else { 0 });
        let broken = [
            (Limit::Memory, tree.peak_memory_kib * 1024 > limits.memory.as_u64()),
            (Limit::Output, output_size > limits.output.as_u64()),
            (
                Limit::Disk,
                tree.ending == Some(Ending::Signalled(libc::SIGXFSZ)) || launched_signal == Some(libc::SIGXFSZ),
            ),
            (Limit::Processes, tree.peak_tasks > limits.processes),
            (Limit::Cpu, tree.cpu() > limits.cpu),
        ];
        let broken = broken.into_iter().find(|(_, is_broken)| *is_broken).map(|(limit, _)| limit).or(stopped_for);
        let ending = running.exec_error.map(Ending::NotStarted).or(broken.map(Ending::OverLimit)).or(tree.ending);
        let Some(ending) = ending else { bail!("the program's exit status was lost") };
        Ok(Execution {
            ending,
            launched_signal,
            cpu: tree.cpu(),
            memory_kib: tree.peak_memory_kib,
            stderr: streams.stderr(),
            ..Execution::default()
        })
    }

    /// Waits until the first process ends, or until the limit that it returns is broken.
    fn wait_for_end(
        &mut self,
        running: &Running,
        job: &Job,
        folder: &Folder,
        channel: &mut Channel,
        tree: &mut ProcessTree,
        streams: &mut Streams,
    ) -> Result<Option<Limit>> {
        let start = Instant::now();
        let (mut next_tick, mut rest_until) = (start + TICK, start + FIRST_REST);
        loop {
            let now = Instant::now();
            let resting = now < rest_until;
            let mut sources = [
                PollFd::new(channel.requests.get_ref(), PollFlags::IN),
                PollFd::new(&self.child_ended, PollFlags::IN),
                PollFd::new(&running.stdout, PollFlags::IN),
                PollFd::new(&running.stderr, PollFlags::IN),
            ];
            let (count, until) = if resting { (2, rest_until.min(next_tick)) } else { (4, next_tick) };
            match poll(&mut sources[..count], Some(&until.saturating_duration_since(now).try_into()?)) {
                Ok(_) | Err(rustix::io::Errno::INTR) => {}
                Err(error) => return Err(error.into()),
            }
            let [grader_gone, child_ended, stdout, stderr] = sources.map(|source| !source.revents().is_empty());
            if grader_gone {
                bail!("the grader has gone");
            }
            if child_ended {
                read_some(&self.child_ended, &mut self.chunk)?;
                tree.reap();
                if tree.ending.is_some() {
                    return Ok(None);
                }
            }
            if (stdout || stderr) && self.drain(running, job, channel, streams)? < SMALL_READ {
                rest_until = Instant::now() + REST;
            }
            if streams.judged_size(job) > job.limits.output.as_u64() {
                return Ok(Some(Limit::Output));
            }
            if Instant::now() >= next_tick {
                let broken = tree.broken_limit(job, start.elapsed()).or_else(|| folder.survey(job).broken_limit);
                if broken.is_some() {
                    return Ok(broken);
                }
                next_tick = Instant::now() + TICK;
            }
        }
    }

    /// Reads once from each pipe, and returns how much there was.
    fn drain(&mut self, running: &Running, job: &Job, channel: &mut Channel, streams: &mut Streams) -> Result<usize> {
        let output = read_some(&running.stdout, &mut self.chunk)?;
        let output_size = output.len();
        if output_size > 0 && streams.stdout_size <= job.limits.output.as_u64() {
            wire::send(&mut channel.replies, Tag::Stdout, output)?;
        }
        streams.stdout_size += output_size as u64;
        let errors = read_some(&running.stderr, &mut self.chunk)?;
        if job.judges_stderr && !errors.is_empty() && streams.stderr_size as u64 <= job.limits.output.as_u64() {
            wire::send(&mut channel.replies, Tag::Stderr, errors)?;
        }
        streams.keep_stderr(errors);
        Ok(output_size + errors.len())
    }
}

fn read_some<'a>(mut pipe: &PipeReader, chunk: &'a mut [u8]) -> io::Result<&'a [u8]> {
    match pipe.read(chunk) {
        Ok(size) => Ok(&chunk[..size]),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(&[]),
        Err(error) => Err(error),
    }
}

impl Streams {
    /// The size of the longest stream that is judged.
    fn judged_size(&self, job: &Job) -> u64 {
        let stdout = if job.judges_stdout { self.stdout_size } else { 0 };
        stdout.max(if job.judges_stderr { self.stderr_size as u64 } else { 0 })
    }

    /// A compiler's first errors are at the start, and a crash's reason is at the end.
    fn keep_stderr(&mut self, bytes: &[u8]) {
        self.stderr_size += bytes.len();
        let (head, rest) = bytes.split_at(bytes.len().min(STDERR_HEAD - self.stderr_head.len()));
        self.stderr_head.extend_from_slice(head);
        self.stderr_tail.extend(&rest[rest.len().saturating_sub(STDERR_TAIL)..]);
        self.stderr_tail.drain(..self.stderr_tail.len().saturating_sub(STDERR_TAIL));
    }

    fn stderr(self) -> Vec<u8> {
        let mut kept = self.stderr_head;
        let left_out = self.stderr_size - kept.len() - self.stderr_tail.len();
        if left_out > 0 {
            let _ = write!(kept, "\n[{left_out} bytes left out]\n");
        }
        kept.extend(self.stderr_tail);
        kept
    }
}
