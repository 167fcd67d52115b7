//! The system calls that a confined program may not make. They fail rather than kill, so that runtimes can fall back.

use std::collections::{BTreeMap, BTreeSet};
use std::os::fd::{FromRawFd, OwnedFd};

use anyhow::Result;
use libc::c_long;
use rustix::process::Resource;
use seccompiler::SeccompCmpOp::{Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule, TargetArch, sock_filter,
};

use super::calls::{Gaps, PATHS, Rule, SIGNALS, Test};
use super::{kernel_is_at_least, passkey};
use crate::sandbox::execution::STOPPING_SIGNALS;
use crate::sandbox::{Level, Network};

/// Calls from this number on are newer than these lists, or belong to the x32 interface.
const FIRST_UNKNOWN_CALL: u32 = 450;

/// A way of sending signals that runtimes try by themselves.
const FORBIDDEN: &[c_long] = &[libc::SYS_pidfd_send_signal];

/// Calls whose arguments a filter cannot read, or that hold memory which no process is charged for.
const ABSENT: &[c_long] = &[libc::SYS_clone3, libc::SYS_openat2, libc::SYS_io_uring_setup, libc::SYS_memfd_secret];

/// Marks that would stay on a folder, and space taken without regard to the limit on a file's size.
const UNSUPPORTED: &[c_long] = &[
    libc::SYS_setxattr,
    libc::SYS_lsetxattr,
    libc::SYS_fsetxattr,
    libc::SYS_removexattr,
    libc::SYS_lremovexattr,
    libc::SYS_fremovexattr,
    libc::SYS_fallocate,
];

/// Landlock guards no file's owner. These report success, since tools that copy a file expect them to work.
const CHANGES_OF_OWNER: &[c_long] = &[
    libc::SYS_fchown,
    libc::SYS_fchownat,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
];

/// What programs and shells do with a terminal, and the helper with its other end. None of it fakes input or changes
/// the driver, and a run can open no terminal but its own.
const TERMINAL_CONTROLS: [libc::Ioctl; 21] = {
    use libc::*;
    [
        TCGETS, TCSETS, TCSETSW, TCSETSF, TCGETS2, TCSETS2, TCSETSW2, TCSETSF2, TCSBRK, TCXONC, TCFLSH, TIOCGWINSZ,
        TIOCSWINSZ, TIOCGPGRP, TIOCSPGRP, TIOCGSID, TIOCSCTTY, TIOCNOTTY, TIOCGPTN, TIOCSPTLCK, TIOCSIG,
    ]
};

/// The helper makes these itself, with its passkey. None of them has a sixth argument.
const HELPERS_OWN: [c_long; 8] = [
    libc::SYS_ptrace,
    libc::SYS_memfd_create,
    libc::SYS_unshare,
    libc::SYS_fchmodat,
    libc::SYS_utimensat,
    libc::SYS_setsid,
    libc::SYS_chdir,
    libc::SYS_execve,
];

/// System calls that a filter catches: always, or when all the tests of one of their rules hold.
#[derive(Default)]
struct Calls(BTreeMap<i64, Vec<SeccompRule>>);

impl Calls {
    fn of(calls: &[c_long]) -> Self {
        Self(calls.iter().map(|call| (*call, Vec::new())).collect())
    }

    fn when(&mut self, call: c_long, tests: impl IntoIterator<Item = Test>) -> Result<()> {
        let condition =
            |(index, test, value): Test| SeccompCondition::new(index, SeccompCmpArgLen::Dword, test, value.into());
        let mut conditions = tests.into_iter().map(condition).collect::<Result<Vec<_>, _>>()?;
        if HELPERS_OWN.contains(&call) {
            conditions.push(SeccompCondition::new(passkey::ARGUMENT, SeccompCmpArgLen::Qword, Ne, passkey::value())?);
        }
        let rules = self.0.entry(call).or_default();
        rules.extend((!conditions.is_empty()).then(|| SeccompRule::new(conditions)).transpose()?);
        Ok(())
    }

    fn under<'a>(rules: impl IntoIterator<Item = &'a Rule>) -> Result<Self> {
        let mut calls = Self::default();
        rules.into_iter().try_for_each(|rule| calls.when(rule.number, rule.tests.clone()))?;
        Ok(calls)
    }

    fn with_error(self, number: i32) -> Result<BpfProgram> {
        self.with_action(SeccompAction::Errno(number as u32))
    }

    fn with_action(self, action: SeccompAction) -> Result<BpfProgram> {
        Ok(SeccompFilter::new(self.0, SeccompAction::Allow, action, std::env::consts::ARCH.try_into()?)?.try_into()?)
    }
}

pub struct Filters(Vec<BpfProgram>);

impl Filters {
    /// What is refused without asking, at every confining level. The helper lives under these itself.
    pub fn for_helper(gaps: Gaps) -> Result<Self> {
        let mut forbidden = Calls::of(FORBIDDEN);
        let other_than = |families: &'static [i32]| families.iter().map(|family| (0, Ne, *family as u32));
        match gaps.network {
            Network::None => {
                forbidden.when(libc::SYS_connect, [])?;
                // A local stream socket reaches nothing until it is bound or connected.
                forbidden.when(libc::SYS_socket, other_than(&[libc::AF_UNIX]))?;
                for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
                    forbidden.when(libc::SYS_socket, [(1, MaskedEq(0xf), kind as u32)])?;
                }
            }
            Network::Loopback => {
                forbidden.when(libc::SYS_socket, other_than(&[libc::AF_INET, libc::AF_INET6, libc::AF_UNIX]))?
            }
            // The machine's local services stay out of reach.
            Network::Machine => forbidden.when(libc::SYS_socket, other_than(&[libc::AF_INET, libc::AF_INET6]))?,
        }
        // With a listener of its own, a program could answer in the helper's place once that has been killed.
        let listening = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER;
        forbidden.when(libc::SYS_seccomp, [(1, MaskedEq(listening), listening as u32)])?;
        if gaps.leaks_truncation {
            let mask = MaskedEq((libc::O_TRUNC | 3) as u64);
            for without_writing in [libc::O_TRUNC, libc::O_TRUNC | 3] {
                forbidden.when(libc::SYS_openat, [(2, mask.clone(), without_writing as u32)])?;
                #[cfg(target_arch = "x86_64")]
                forbidden.when(libc::SYS_open, [(1, mask.clone(), without_writing as u32)])?;
            }
        }

        let mut controls = Calls::default();
        let harmless = [libc::FIONREAD, libc::FIONBIO, libc::FIOCLEX, libc::FIONCLEX];
        let allowed = harmless.iter().chain(TERMINAL_CONTROLS.iter().filter(|_| gaps.has_terminals));
        controls.when(libc::SYS_ioctl, allowed.map(|request| (1, Ne, *request as u32)))?;

        let mut filters = vec![
            forbidden.with_error(libc::EPERM)?,
            controls.with_error(libc::ENOTTY)?,
            Calls::of(ABSENT).with_error(libc::ENOSYS)?,
            Calls::of(UNSUPPORTED).with_error(libc::EOPNOTSUPP)?,
            refuse_unknown_calls(),
        ];
        if gaps.level == Level::Landlock {
            filters.push(Calls::of(CHANGES_OF_OWNER).with_error(0)?);
        }
        Ok(Self(filters))
    }

    /// Holds each of these calls until the filter's listener has answered.
    pub fn for_asking(rules: &[Rule]) -> Result<Self> {
        // The filter compiler has no name for this action.
        let mut program = Calls::under(rules)?.with_action(SeccompAction::Trace(0))?;
        let returns = program.iter_mut().filter(|step| u32::from(step.code) == libc::BPF_RET | libc::BPF_K);
        returns.filter(|step| step.k == libc::SECCOMP_RET_TRACE).for_each(|step| step.k = libc::SECCOMP_RET_USER_NOTIF);
        Ok(Self(vec![program]))
    }

    pub fn for_fixed_answers(rules: &[Rule]) -> Result<Self> {
        let errors: BTreeSet<i32> = rules.iter().filter_map(|rule| rule.answer.fixed()).collect();
        let failing_with = |error| Calls::under(rules.iter().filter(|rule| rule.answer.fixed() == Some(error)));
        errors.into_iter().map(|error| failing_with(error)?.with_error(error)).collect::<Result<_>>().map(Self)
    }

    /// For a user whose files in the machine's shared folders must stay closed to the other workers.
    pub fn for_keeping_the_mask() -> Result<Self> {
        Ok(Self(vec![Calls::of(&[libc::SYS_umask]).with_error(0)?]))
    }

    /// Stops a run for its guide. Without a tracer these calls fail, so then only those that must are caught.
    pub fn for_guiding(is_traced: bool, confines_signals: bool) -> Result<Self> {
        let mut calls = Calls::default();
        let paths = PATHS.iter().flat_map(|(calls, _)| *calls).map(|(number, _)| *number).chain([libc::SYS_getcwd]);
        let signals = SIGNALS.iter().map(|(number, _)| *number).filter(|_| is_traced || confines_signals);
        paths.filter(|_| is_traced).chain(signals).try_for_each(|call| calls.when(call, []))?;
        Ok(Self(vec![calls.with_action(SeccompAction::Trace(0))?]))
    }

    /// Tells the tracer of every call by which a run could bring one of the stopping signals on itself.
    pub fn for_reporting_signals() -> Result<Self> {
        let mut calls = Calls::of(&[
            libc::SYS_kill,
            libc::SYS_tkill,
            libc::SYS_tgkill,
            libc::SYS_rt_sigqueueinfo,
            libc::SYS_rt_tgsigqueueinfo,
            libc::SYS_pidfd_send_signal,
            libc::SYS_timer_create,
            libc::SYS_seccomp,
        ]);
        for option in [libc::PR_SET_PDEATHSIG, libc::PR_SET_SECCOMP] {
            calls.when(libc::SYS_prctl, [(0, Eq, option as u32)])?;
        }
        for resource in [Resource::Cpu, Resource::Rttime] {
            calls.when(libc::SYS_prlimit64, [(1, Eq, resource as u32)])?;
            #[cfg(target_arch = "x86_64")]
            calls.when(libc::SYS_setrlimit, [(0, Eq, resource as u32)])?;
        }
        // A child can be made to announce its end with any signal.
        for signal in STOPPING_SIGNALS {
            calls.when(libc::SYS_clone, [(0, MaskedEq(0xff), signal as u32)])?;
        }
        Ok(Self(vec![calls.with_action(SeccompAction::Trace(0))?]))
    }

    pub fn apply(&self) -> Result<()> {
        Ok(self.0.iter().try_for_each(|program| seccompiler::apply_filter(program))?)
    }

    /// `None` when nothing was applied: the kernel is too old to let a call go on, or has given the one listener that a
    /// process may have to its container.
    pub fn apply_with_listener(&self) -> Option<OwnedFd> {
        let steps =
            self.0.first().filter(|_| kernel_is_at_least([5, 5]) && std::env::var_os("NO_LISTENER").is_none())?;
        rustix::thread::set_no_new_privs(true).ok()?;
        let program = libc::sock_fprog { len: steps.len() as u16, filter: steps.as_ptr().cast_mut().cast() };
        // The first choice keeps a signal from cutting short a call that is being answered.
        [libc::SECCOMP_FILTER_FLAG_WAIT_KILLABLE_RECV, 0].into_iter().find_map(|choice| {
            let flags = libc::SECCOMP_FILTER_FLAG_NEW_LISTENER | choice;
            // SAFETY: the call only reads the program, which is laid out as the kernel's is. The descriptor is new.
            unsafe {
                let listener = libc::syscall(libc::SYS_seccomp, libc::SECCOMP_SET_MODE_FILTER, flags, &program);
                (listener >= 0).then(|| OwnedFd::from_raw_fd(listener as i32))
            }
        })
    }
}

/// Whether a filter can report calls to a tracer here. At level 4 nothing else has shown that seccomp works.
pub fn can_report() -> bool {
    let action = libc::SECCOMP_RET_TRACE;
    // SAFETY: this operation only reads the number that it is pointed to.
    let is_offered = unsafe { libc::syscall(libc::SYS_seccomp, libc::SECCOMP_GET_ACTION_AVAIL, 0, &action) } == 0;
    is_offered && TargetArch::try_from(std::env::consts::ARCH).is_ok()
}

/// Written out, because the filter compiler cannot compare a call's number with a bound.
fn refuse_unknown_calls() -> BpfProgram {
    let step = |code: u32, k: u32, jf: u8| sock_filter { code: code as u16, jt: 0, jf, k };
    vec![
        step(libc::BPF_LD | libc::BPF_W | libc::BPF_ABS, 0, 0),
        step(libc::BPF_JMP | libc::BPF_JGE | libc::BPF_K, FIRST_UNKNOWN_CALL, 1),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ERRNO | libc::ENOSYS as u32, 0),
        step(libc::BPF_RET | libc::BPF_K, libc::SECCOMP_RET_ALLOW, 0),
    ]
}
