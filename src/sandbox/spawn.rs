//! Starts one program under its limits.

use std::ffi::{CString, c_char};
use std::fs::File;
use std::io::{self, ErrorKind, PipeReader, PipeWriter, Read, Write};
use std::os::fd::AsFd;
use std::path::Path;

use anyhow::{Context, Result, bail};
use rustix::process::{Pid, Resource, Rlimit, getrlimit, setrlimit};

use super::feed::Feed;
use super::folder::Folder;
use super::platform::{self, Confinement};
use super::request::Afterwards;
use super::system;
use super::wire::{Order, Stdin};

/// The same for every run, whatever the caller has. An order may override each.
const ENVIRONMENT: [&str; 4] = ["PATH=/usr/local/bin:/usr/bin:/bin", "LANG=C.UTF-8", "LC_ALL=C.UTF-8", "TZ=UTC"];
const OPEN_FILES: u64 = 1024;
const USUAL_STACK: u64 = 8 << 20;
const EXEC_FAILED: u8 = b'x';
const SETUP_FAILED: u8 = b's';

/// Holds the pipe on which a child says why it did not become the program. No program inherits it, so all runs share it.
pub struct Spawner {
    errors: PipeReader,
    error_writer: PipeWriter,
}

pub struct Running {
    pub pid: Pid,
    /// The process has stopped before its first instruction, for the helper to trace it.
    pub is_traced: bool,
    pub stdout: PipeReader,
    pub stderr: PipeReader,
    pub feed: Option<Feed>,
    /// These are kept open so that the pipes never hang up: the end of a run is told by its process alone.
    _writers: [PipeWriter; 2],
    #[cfg_attr(not(target_os = "linux"), expect(dead_code))]
    pub attendant: platform::Attendant,
}

/// Drops what a helper would otherwise pass from the grader's caller to every program.
pub fn drop_inherited_state() {
    // Its own session keeps Ctrl-C from the helper, which must live to clean up, and the terminal from programs.
    let _ = rustix::process::setsid();
    rustix::process::umask(rustix::fs::Mode::from_raw_mode(0o022));
    for resource in [Resource::As, Resource::Data, Resource::Fsize, Resource::Cpu] {
        let hard = getrlimit(resource).maximum;
        let _ = setrlimit(resource, Rlimit { current: hard, maximum: hard });
    }
    let entries = std::fs::read_dir("/dev/fd").into_iter().flatten().flatten();
    let open: Vec<i32> = entries.filter_map(|entry| entry.file_name().to_str()?.parse().ok()).collect();
    // SAFETY: the helper has only just started, so no object owns a descriptor above 2 and there is no handler to
    // lose. An emptied `sigset_t` is a valid mask.
    unsafe {
        for descriptor in open.into_iter().filter(|descriptor| *descriptor > 2) {
            libc::close(descriptor);
        }
        for signal in 1..65 {
            let survived = [libc::SIGPIPE, libc::SIGXFSZ].contains(&signal);
            libc::signal(signal, if survived { libc::SIG_IGN } else { libc::SIG_DFL });
        }
        let mut none = std::mem::zeroed();
        libc::sigemptyset(&mut none);
        libc::sigprocmask(libc::SIG_SETMASK, &none, std::ptr::null_mut());
    }
}

impl Spawner {
    pub fn new() -> io::Result<Self> {
        let (errors, error_writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&errors, true)?;
        Ok(Self { errors, error_writer })
    }

    pub fn start(&self, order: &Order, confinement: &Confinement, folder: &Folder, stdin: File) -> Result<Running> {
        let environment = CStrings::new(environment(order, &folder.scratch()).iter().map(String::as_str))?;
        let (path, arguments) = order.command.split_first().context("the command is empty")?;
        let command =
            CStrings::new([order.own_name.as_ref().unwrap_or(path)].into_iter().chain(arguments).map(String::as_str))?;
        let executable = CString::new(path.as_str()).context("a command holds a NUL byte")?;

        let (stdout, stdout_writer) = io::pipe()?;
        let (stderr, stderr_writer) = io::pipe()?;
        let feed = match order.stdin {
            Stdin::File => None,
            Stdin::Pipe => Some(Feed::pipe()?),
            Stdin::Terminal => Some(Feed::terminal()?),
        };
        let input = feed.as_ref().map_or(stdin.as_fd(), |feed| feed.far.as_fd());
        let streams = match (order.stdin, order.afterwards) {
            (Stdin::Terminal, _) => [input; 3],
            (_, Afterwards::StayInBackground) => [input, stderr_writer.as_fd(), stderr_writer.as_fd()],
            _ => [input, stdout_writer.as_fd(), stderr_writer.as_fd()],
        };
        let stdout = feed.as_ref().map_or(Ok(None), Feed::screen)?.map_or(stdout, PipeReader::from);
        [&stdout, &stderr].iter().try_for_each(|pipe| rustix::io::ioctl_fionbio(pipe, true))?;
        // Opening /dev/stdout checks the pipe's owner.
        for stream in streams.iter().skip(usize::from(feed.is_none())).filter(|_| folder.owner().is_some()) {
            std::os::unix::fs::fchown(stream, folder.owner(), folder.owner())?;
        }

        let work = folder.work();
        let prepare = || -> Result<bool> {
            system::start_session()?;
            if order.stdin == Stdin::Terminal {
                rustix::process::ioctl_tiocsctty(input)?;
            }
            rustix::stdio::dup2_stdin(streams[0])?;
            rustix::stdio::dup2_stdout(streams[1])?;
            rustix::stdio::dup2_stderr(streams[2])?;
            system::change_folder(&work)?;
            confinement.restrict_child(order)?;
            apply_limits(order)?;
            confinement.be_traced(order)
        };
        let mut is_traced = false;
        let mut child = || {
            let report = match prepare() {
                Ok(traced) => {
                    // Where there is tracing, the child shares our memory until it executes, so we see this.
                    is_traced = traced;
                    // SAFETY: both arrays end in a null pointer, and their strings outlive the call.
                    unsafe {
                        libc::signal(libc::SIGPIPE, libc::SIG_DFL);
                        libc::signal(libc::SIGXFSZ, libc::SIG_DFL);
                        system::execute(executable.as_ptr(), command.pointers.as_ptr(), environment.pointers.as_ptr());
                    }
                    vec![EXEC_FAILED, io::Error::last_os_error().raw_os_error().unwrap_or(0) as u8]
                }
                Err(error) => [&[SETUP_FAILED], format!("{error:#}").as_bytes()].concat(),
            };
            let _ = (&self.error_writer).write_all(&report);
            drop(report);
            // SAFETY: ends the child without running any of the helper's destructors.
            unsafe { libc::_exit(127) }
        };
        let pid = platform::fork_into(&mut child).context("cannot start a process")?;
        Ok(Running {
            pid,
            is_traced,
            stdout,
            stderr,
            feed,
            _writers: [stdout_writer, stderr_writer],
            attendant: confinement.attendant(pid),
        })
    }

    /// The error number, when the command could not be executed. It must be asked once, after the process has ended.
    pub fn exec_error(&self, order: &Order, buffer: &mut [u8]) -> Result<Option<i32>> {
        match *read_some(&self.errors, buffer)? {
            [] => Ok(None),
            [EXEC_FAILED, number] if [libc::ENOENT, libc::ENOEXEC, libc::EACCES].contains(&number.into()) => {
                Ok(Some(number.into()))
            }
            [EXEC_FAILED, number] => {
                bail!("cannot run {:?}: {}", order.command[0], io::Error::from_raw_os_error(number.into()))
            }
            [_, ref cause @ ..] => bail!("cannot confine a program: {}", String::from_utf8_lossy(cause)),
        }
    }
}

/// What the pipe holds now, which may be nothing.
pub fn read_some<'a>(mut pipe: &PipeReader, buffer: &'a mut [u8]) -> io::Result<&'a [u8]> {
    match pipe.read(buffer) {
        Ok(size) => Ok(&buffer[..size]),
        Err(error) if error.kind() == ErrorKind::WouldBlock => Ok(&[]),
        Err(error) => Err(error),
    }
}

/// The fixed settings and then the order's own, with only the last setting of each name.
fn environment(order: &Order, scratch: &Path) -> Vec<String> {
    let places = ["HOME", "TMPDIR"].map(|name| format!("{name}={}", scratch.display()));
    let mut settings: Vec<(&str, &str)> = Vec::new();
    let terminal = (order.stdin == Stdin::Terminal).then_some("TERM=xterm");
    for setting in
        ENVIRONMENT.into_iter().chain(terminal).chain(places.iter().chain(&order.environment).map(String::as_str))
    {
        let name = setting.split_once('=').map_or(setting, |(name, _)| name);
        settings.retain(|(earlier, _)| *earlier != name);
        settings.push((name, setting));
    }
    // What a project's `setup` installs for one user, as pip does, is found first.
    let installed = if order.base.is_some() { format!("{}/.local/bin", scratch.display()) } else { String::new() };
    let path = |folders| safe_path(&format!("{installed}:{folders}"));
    settings
        .iter()
        .map(|(_, setting)| setting.strip_prefix("PATH=").map_or_else(|| setting.to_string(), path))
        .collect()
}

/// A relative or empty entry of `PATH` would let a file that a program leaves stand in for a tool.
fn safe_path(folders: &str) -> String {
    let absolute: Vec<&str> = folders.split(':').filter(|folder| folder.starts_with('/')).collect();
    format!("PATH={}", if absolute.is_empty() { "/nonexistent".into() } else { absolute.join(":") })
}

/// Memory has no entry: an address-space limit would stop Java and AddressSanitizer, so the watcher measures it.
fn apply_limits(Order { limits, laps, base, afterwards, .. }: &Order) -> Result<()> {
    let for_laps = laps
        .as_ref()
        .map(|laps| limits.with_more_time(laps.warm_up + laps.grace).fatal_cpu().saturating_mul(laps.most));
    // Only a backstop, a whole second late, because the kernel's count runs a little ahead of the reported time.
    // A run in the background has its time anew with each run that it serves.
    if *afterwards != Afterwards::StayInBackground {
        lower(Resource::Cpu, for_laps.unwrap_or(limits.fatal_cpu()).as_secs().min(u32::MAX.into()) + 2)?;
    }
    // Each thread asks for a stack of this size, and the system refuses a request for more than it has.
    lower(Resource::Stack, limits.memory.as_u64().min(platform::machine_memory() / 8 * 7))?;
    if base.is_some() {
        // A course's own commands get the stack that a shell would give them, and may raise it as they could there.
        let hard = getrlimit(Resource::Stack).maximum;
        setrlimit(Resource::Stack, Rlimit { current: hard.min(Some(USUAL_STACK)), maximum: hard })?;
    }
    lower(Resource::Fsize, limits.disk.as_u64().saturating_add(1))?;
    lower(Resource::Nofile, if base.is_some() { 16 * OPEN_FILES } else { OPEN_FILES })?;
    // Linux hands a dump to the system's crash reporter even at 0, but not at 1, which is too small for a file.
    lower(Resource::Core, 1)
}

pub fn lower(resource: Resource, value: u64) -> Result<()> {
    let set = |value| setrlimit(resource, Rlimit { current: value, maximum: value });
    // Above the caller's hard limit, that limit is the most that can be had.
    set(Some(value)).or_else(|_| set(getrlimit(resource).maximum)).with_context(|| format!("cannot limit {resource:?}"))
}

/// An array of strings as `execve` takes it.
struct CStrings {
    _strings: Vec<CString>,
    pointers: Vec<*const c_char>,
}

impl CStrings {
    fn new<'a>(words: impl Iterator<Item = &'a str>) -> Result<Self> {
        let strings = words.map(CString::new).collect::<Result<Vec<_>, _>>().context("a command holds a NUL byte")?;
        let pointers = strings.iter().map(|string| string.as_ptr()).chain([std::ptr::null()]).collect();
        Ok(Self { _strings: strings, pointers })
    }
}
