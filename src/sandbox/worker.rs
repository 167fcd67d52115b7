//! The grader's end of the conversation with one helper.

use std::io::{BufReader, BufWriter, Write};
use std::net::Shutdown;
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::time::{Duration, Instant};

use anyhow::{Context, Result, bail};
use bstr::ByteSlice;

use super::view::View;
use super::wire::{self, Action, Listing, Order, Place, Ready, Room, Setup, Stdin, Tag, Tracing, Wait};
use super::{
    Bundle, Collect, Execution, Files, HELPER_ARGUMENT, Level, PROGRAM_FOLDER, Privacy, Request, folder, layer_of,
    platform,
};
use crate::store::digest::Digest;

const BUFFER_SIZE: usize = 64 << 10;
/// With this environment variable set, an endless loop waits for its limit like any slow program.
const NO_LOOP_PROOF: &str = "GRADER_NO_LOOP_PROOF";
const HELPER_GONE: &str =
    "a helper process ended unexpectedly; it may have been killed, or the machine is out of memory";

pub struct Worker {
    pub toolchain: Vec<PathBuf>,
    pub room: Room,
    pub ready: Ready,
    /// No reply is waited for past this.
    pub deadline: Option<Instant>,
    /// Its helper may have grown, and would pass its size on to further programs.
    pub is_spent: bool,
    helper: Child,
    replies: BufReader<UnixStream>,
    requests: BufWriter<UnixStream>,
    loaded: Option<Digest>,
}

/// What is heard of a run before it has ended.
pub enum Event<'a> {
    Output(&'a [u8]),
    Waits(Wait),
}

/// Answers a run while its worker is listening to it.
pub struct Remote {
    requests: BufWriter<UnixStream>,
    actions: u64,
}

impl Remote {
    /// A helper that has gone is noticed by the one who listens to it.
    pub fn act(&mut self, action: Action) {
        self.actions += 1;
        let _ = postcard::to_stdvec(&action).map(|bytes| wire::send(&mut self.requests, Tag::Action, &bytes));
        let _ = self.requests.flush();
    }

    /// Whether the run waited after it had been given all that there was for it.
    pub fn is_current(&self, wait: Wait) -> bool {
        wait.actions == self.actions
    }
}

impl Worker {
    pub fn start(level: Level, privacy: &Privacy, toolchain: &[PathBuf], room: Room) -> Result<Self> {
        // With one socket for both directions, each read would needlessly wake the side that waits for its answer.
        let ((requests, their_requests), (replies, their_replies)) = (UnixStream::pair()?, UnixStream::pair()?);
        let helper = Command::new(platform::own_executable()?)
            .arg0("grader")
            .arg(HELPER_ARGUMENT)
            .env_clear()
            // Lets the tests take the path of an older kernel.
            .envs(
                ["OLD_LANDLOCK", "NO_LISTENER"]
                    .into_iter()
                    .filter_map(|name| Some((name, std::env::var_os(format!("GRADER_TEST_{name}"))?))),
            )
            .current_dir("/")
            .stdin(OwnedFd::from(their_requests))
            .stdout(OwnedFd::from(their_replies))
            .stderr(Stdio::null())
            .spawn()
            .context("cannot start a helper process")?;
        let mut worker = Self {
            toolchain: toolchain.to_vec(),
            room: room.clone(),
            ready: Ready::default(),
            deadline: None,
            is_spent: false,
            helper,
            replies: BufReader::with_capacity(BUFFER_SIZE, replies),
            requests: BufWriter::with_capacity(BUFFER_SIZE, requests),
            loaded: None,
        };
        let temporary_folder = std::path::absolute(std::env::temp_dir())?;
        let cores = std::thread::available_parallelism().map_or(1, |cores| cores.get() as u32);
        let view = View::new(privacy, toolchain, room.network);
        worker.ready = worker.set_up(&Setup { level, view, temporary_folder, cores, room })?;
        Ok(worker)
    }

    fn set_up(&mut self, setup: &Setup) -> Result<Ready> {
        wire::send_message(&mut self.requests, setup)?;
        let mut frame = Vec::new();
        loop {
            self.requests.flush().context(HELPER_GONE)?;
            match wire::receive(&mut self.replies, &mut frame)?.context(HELPER_GONE)? {
                Tag::MapIds => {
                    platform::map_ids(self.helper.id())?;
                    wire::send(&mut self.requests, Tag::MapIds, &[])?;
                }
                _ => return Ok(postcard::from_bytes(&frame)?),
            }
        }
    }

    pub fn holds(&self, program: Option<&Bundle>) -> bool {
        self.loaded == program.map(Bundle::digest)
    }

    pub fn remote(&self) -> Result<Remote> {
        Ok(Remote { requests: BufWriter::new(self.requests.get_ref().try_clone()?), actions: 0 })
    }

    /// Starts a run, whose end must then be received.
    pub fn begin(&mut self, request: &Request<'_>, stdin: Stdin, place: Place) {
        // A helper that fails while it reads a request leaves its reason, which says more than a broken pipe.
        if self.send(request, stdin, place).is_err() {
            let _ = self.requests.get_ref().shutdown(Shutdown::Write);
        }
    }

    pub fn run(&mut self, request: &Request<'_>, place: Place) -> Result<Execution> {
        self.begin(request, Stdin::File, place);
        let mut run = self.receive(&mut |_| Ok(()))?;
        // A test may be named after its file's whole path, which differs from helper to helper.
        if request.base.is_some() && !matches!(request.collect, Collect::Named(_)) {
            let reports = run.collected.values_mut().filter(|_| matches!(request.collect, Collect::Fresh(_)));
            reports.chain([&mut run.stdout]).for_each(|text| *text = self.without_paths(text));
        }
        Ok(run)
    }

    fn send(&mut self, request: &Request<'_>, stdin: Stdin, place: Place) -> Result<()> {
        let may_prove = || std::env::var_os(NO_LOOP_PROOF).is_none_or(|value| value.is_empty());
        let tracing = Tracing { for_loops: request.proves_loops && may_prove(), for_signals: request.traces_signals };
        let input = if stdin == Stdin::File { request.stdin } else { &[] };
        let listing = |files: &[(&str, &[u8])]| -> Listing {
            files.iter().map(|(name, bytes)| (name.to_string(), bytes.len() as u64)).collect()
        };
        let program: Option<Vec<(&str, &[u8])>> = (!self.holds(request.program)).then(|| {
            let files = request.program.into_iter().flat_map(Bundle::files);
            files.map(|(name, bytes)| (name.as_str(), bytes.as_slice())).collect()
        });
        self.loaded = request.program.map(Bundle::digest);
        // A layer may have put a link in a file's way, which only another layer is safe from.
        let is_laid = request.base.is_some() && place.is_first;
        let (files, laid) = request.files.split_at(if is_laid { 0 } else { request.files.len() });
        let last_layer = layer_of(laid.iter().map(|(name, bytes)| (*name, Some(*bytes))))?;
        let layers = || request.layers.iter().copied().chain([&last_layer[..]]).filter(|_| place.is_first);
        let laid_before: u64 = request.layers.iter().filter(|_| !place.is_first).map(|layer| layer.len() as u64).sum();
        let order = Order {
            command: request.command.clone(),
            own_name: request.own_name.clone(),
            environment: request.environment.clone(),
            program: program.as_deref().map(listing),
            base: request.base.cloned(),
            layers_size: layers().map(|layer| layer.len() as u64).sum(),
            files: listing(files),
            stdin,
            stdin_size: input.len() as u64,
            place: Place { given: (place.given.0 + laid_before, place.given.1), ..place },
            afterwards: request.afterwards,
            network: self.room.network,
            limits: request.limits,
            collect: request.collect.clone(),
            judges_stdout: request.judges_stdout,
            judges_stderr: request.judges_stderr,
            launchers: request.launchers.clone(),
            is_sanitized: request.is_sanitized,
            fatal_cpu: if request.has_margin { request.limits.fatal_cpu() } else { request.limits.cpu },
            tracing,
            laps: request.laps.clone(),
        };
        wire::send_message(&mut self.requests, &order)?;
        let program = program.iter().flatten().map(|(_, bytes)| *bytes);
        for bytes in program.chain(layers()).chain(files.iter().map(|(_, bytes)| *bytes)) {
            self.requests.write_all(bytes)?;
        }
        self.requests.write_all(input)?;
        Ok(self.requests.flush()?)
    }

    /// Messages must not depend on which helper ran the program, and read better with the student's own file names.
    pub fn without_paths(&self, stderr: &[u8]) -> Vec<u8> {
        if stderr.is_empty() {
            return Vec::new();
        }
        let folder = self.ready.folder.display();
        let prefixes = [
            format!("{folder}/run/work/"),
            format!("{PROGRAM_FOLDER}/"),
            format!("{folder}/program/"),
            format!("{folder}/run/"),
        ];
        prefixes
            .iter()
            .fold(folder::rename_other_folders(&self.ready.folder, stderr), |text, prefix| text.replace(prefix, ""))
    }

    pub fn receive(&mut self, on_event: &mut dyn FnMut(Event<'_>) -> Result<()>) -> Result<Execution> {
        let (mut frame, mut stdout, mut stderr, mut collected) = (Vec::new(), Vec::new(), Vec::new(), Files::new());
        let mut file_name = String::new();
        loop {
            if let Some(deadline) = self.deadline {
                let left = deadline.checked_duration_since(Instant::now()).context("the deadline has passed")?;
                // The kernel counts in ticks, and must not wake us before the deadline.
                self.replies.get_ref().set_read_timeout(Some(left + Duration::from_millis(50)))?;
            }
            match wire::receive(&mut self.replies, &mut frame)?.context(HELPER_GONE)? {
                Tag::Stdout => {
                    stdout.extend_from_slice(&frame);
                    on_event(Event::Output(&frame))?;
                }
                Tag::Waits => on_event(Event::Waits(postcard::from_bytes(&frame)?))?,
                Tag::Stderr => stderr.extend_from_slice(&frame),
                Tag::FileName => {
                    file_name = String::from_utf8_lossy(&frame).into_owned();
                    collected.insert(file_name.clone(), Vec::new());
                }
                Tag::FileBytes => collected.entry(file_name.clone()).or_default().extend_from_slice(&frame),
                Tag::Message => {
                    let mut run: Execution = postcard::from_bytes(&frame)?;
                    let stderr = self.without_paths(if stderr.is_empty() || run.background_fault.is_some() {
                        &run.stderr
                    } else {
                        &stderr
                    });
                    for lap in &mut run.laps {
                        (lap.line, lap.stderr) = (self.without_paths(&lap.line), self.without_paths(&lap.stderr));
                    }
                    return Ok(Execution { stdout, collected, stderr, ..run });
                }
                tag => bail!("a helper sent {tag:?} in the middle of a run"),
            }
        }
    }
}

impl Drop for Worker {
    /// Waits, so that no process or folder of ours is left once the grader has returned.
    fn drop(&mut self) {
        for socket in [self.requests.get_ref(), self.replies.get_ref()] {
            let _ = socket.shutdown(Shutdown::Both);
        }
        let _ = self.helper.wait();
    }
}
