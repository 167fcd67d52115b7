//! The system calls that a filter cannot settle by itself, and hands to a thread of the helper.
//!
//! That thread refuses a call and remembers it, so that a failure is not blamed on the program. Or it lets the call
//! through, or does the work itself. What it can do neither way is left to a [`Guide`]: the run is ended, and made again
//! under tracing. A run that makes none of these calls pays nothing.

mod caller;
mod guide;
mod metadata;

use std::io;
use std::os::fd::{AsRawFd, OwnedFd};
use std::sync::atomic::Ordering;
use std::sync::{Arc, mpsc};

use anyhow::{Context, Result};
use parking_lot::Mutex;

use self::caller::Caller;
pub use self::caller::as_user;
pub use self::guide::{Guide, Guiding};
use super::calls::{self, Answer, Gaps, Rule};
use super::procfs::{self, HAS_IPC_OBJECTS, IS_ENDING};
use super::seccomp::Filters;
use crate::sandbox::Level;
use crate::sandbox::execution::Denial;

/// What the thread has seen of one run.
#[derive(Default)]
pub struct Seen {
    pub denial: Option<Denial>,
    /// It changed a file's mode or times for the run.
    pub changed_metadata: bool,
}

pub struct Supervisor {
    rules: Vec<Rule>,
    guide: Arc<Guide>,
    seen: Mutex<Seen>,
}

enum Reply {
    Continue,
    /// The call returns this error number, or with 0 succeeds.
    Return(i32),
}

impl Supervisor {
    /// Puts the calling thread under the filter. Where no filter can ask, fixed answers are given, and this is `None`.
    pub fn start(gaps: Gaps, guide: Arc<Guide>) -> Result<Option<Arc<Self>>> {
        let supervisor = Arc::new(Self { rules: calls::rules(gaps), guide, seen: Mutex::default() });
        let (sender, receiver) = mpsc::channel();
        let own = supervisor.clone();
        // The thread is started first, so that the filter does not hold it too.
        let thread = std::thread::Builder::new().spawn(move || receiver.recv().map(|listener| own.serve(&listener)));
        let thread = thread.context("cannot start a thread")?;
        if let Some(listener) = Filters::for_asking(&supervisor.rules)?.apply_with_listener() {
            sender.send(listener)?;
            return Ok(Some(supervisor));
        }
        drop(sender);
        let _ = thread.join();
        Filters::for_fixed_answers(&supervisor.rules)?.apply().map(|()| None)
    }

    /// It must be called when all of the run's processes have ended.
    pub fn take_seen(&self) -> Seen {
        std::mem::take(&mut self.seen.lock())
    }

    fn serve(&self, listener: &OwnedFd) {
        // The helper's signals are meant to wake its first thread.
        // SAFETY: a filled `sigset_t` is a valid mask.
        unsafe {
            let mut all = std::mem::zeroed();
            libc::sigfillset(&mut all);
            libc::pthread_sigmask(libc::SIG_SETMASK, &all, std::ptr::null_mut());
        }
        let listener = listener.as_raw_fd();
        loop {
            // SAFETY: the structure is plain numbers, and is the one that this request fills.
            let (question, is_received) = unsafe {
                let mut question: libc::seccomp_notif = std::mem::zeroed();
                let is_received = libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_RECV, &raw mut question) == 0;
                (question, is_received)
            };
            if !is_received {
                match io::Error::last_os_error().raw_os_error() {
                    Some(libc::EINTR | libc::ENOENT) => continue,
                    _ => return,
                }
            }
            // Under this lock, a question that still stands belongs to the run whose account is open.
            let mut seen = self.seen.lock();
            // SAFETY: this request only reads the number that it is pointed to.
            if unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_ID_VALID, &raw const question.id) } != 0 {
                continue;
            }
            let caller = self.guide.caller(question.pid, question.data.nr.into(), question.data.args);
            let (error, flags) = match self.answer(&caller, &mut seen) {
                Reply::Continue => (0, libc::SECCOMP_USER_NOTIF_FLAG_CONTINUE as u32),
                Reply::Return(number) => (-number, 0),
            };
            let reply = libc::seccomp_notif_resp { id: question.id, val: 0, error, flags };
            // SAFETY: the structure is the one that this request reads. It fails only when the caller has gone.
            unsafe { libc::ioctl(listener, libc::SECCOMP_IOCTL_NOTIF_SEND, &raw const reply) };
        }
    }

    /// No call goes through because of what is in the caller's memory, which could change before the kernel reads it.
    fn answer(&self, caller: &Caller, seen: &mut Seen) -> Reply {
        let Some(rule) = self.rules.iter().find(|rule| rule.number == caller.call) else {
            return Reply::Return(libc::ENOSYS);
        };
        let mut deny = |error: i32, allowed_at: Level| {
            seen.denial.get_or_insert_with(|| Denial { call: rule.name().into(), allowed_at, needs_guide: false });
            Reply::Return(error)
        };
        let needs_guide = match rule.answer {
            Answer::Deny(error, allowed_at) => return deny(error, allowed_at),
            Answer::NoteIpcObject => {
                HAS_IPC_OBJECTS.store(true, Ordering::Relaxed);
                false
            }
            Answer::UnlessEnding if IS_ENDING.load(Ordering::SeqCst) => return Reply::Return(libc::EPERM),
            Answer::UnlessEnding => false,
            Answer::ChangeMetadata => {
                let Some(changed) = metadata::change(caller, &self.guide) else {
                    return deny(libc::EPERM, Level::Namespaces);
                };
                seen.changed_metadata = true;
                return Reply::Return(changed.err().map_or(0, |error| error.raw_os_error()));
            }
            _ if caller.is_helper() => false,
            Answer::WithinRun | Answer::GuideSignal if !caller.aims_within_run() => return Reply::Return(libc::EPERM),
            Answer::WithinRun => false,
            // A call that waits for this thread can be cut short by a signal, which no program expects of `kill`.
            Answer::GuideSignal => (caller.call, caller.arguments[2]) != (libc::SYS_tgkill, libc::SIGABRT as u64),
            Answer::GuidePaths => !self.guide.detours(caller).is_empty(),
        };
        if !needs_guide {
            return Reply::Continue;
        }
        seen.denial = Some(Denial { call: rule.name().into(), allowed_at: Level::Limits, needs_guide });
        procfs::kill_descendants();
        Reply::Return(libc::EPERM)
    }
}
