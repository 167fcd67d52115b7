//! The system calls that a confined program may not make. They fail rather than kill, so that runtimes can fall back.

use std::collections::BTreeMap;

use anyhow::Result;
use libc::c_long;
use rustix::process::{Pid, Resource};
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};
use seccompiler::{
    BpfProgram, SeccompAction, SeccompCmpArgLen, SeccompCondition, SeccompFilter, SeccompRule, TargetArch, sock_filter,
};

use super::passkey;
use crate::sandbox::request::STOPPING_SIGNALS;

/// Calls from this number on are newer than these lists, or belong to the x32 interface.
const FIRST_UNKNOWN_CALL: u32 = 450;

const FORBIDDEN: &[c_long] = &[
    // The network, and the sockets of local services.
    libc::SYS_socket,
    libc::SYS_connect,
    libc::SYS_bind,
    // Other processes.
    libc::SYS_process_vm_readv,
    libc::SYS_process_vm_writev,
    libc::SYS_process_madvise,
    libc::SYS_pidfd_getfd,
    libc::SYS_pidfd_send_signal,
    libc::SYS_kcmp,
    libc::SYS_ioprio_set,
    libc::SYS_migrate_pages,
    libc::SYS_move_pages,
    // Objects that outlive a run.
    libc::SYS_shmget,
    libc::SYS_shmat,
    libc::SYS_shmctl,
    libc::SYS_msgget,
    libc::SYS_msgsnd,
    libc::SYS_msgrcv,
    libc::SYS_msgctl,
    libc::SYS_semget,
    libc::SYS_semop,
    libc::SYS_semtimedop,
    libc::SYS_semctl,
    libc::SYS_mq_open,
    libc::SYS_mq_unlink,
    libc::SYS_add_key,
    libc::SYS_request_key,
    libc::SYS_keyctl,
    // Ways round the confinement of files, and parts of the kernel that no assignment needs.
    libc::SYS_unshare,
    libc::SYS_setns,
    libc::SYS_inotify_add_watch,
    libc::SYS_fanotify_init,
    libc::SYS_open_by_handle_at,
    libc::SYS_bpf,
    libc::SYS_perf_event_open,
    libc::SYS_userfaultfd,
    libc::SYS_syslog,
];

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

/// These report success and do nothing, since linkers and library calls that copy a file expect them to work.
const WITHOUT_EFFECT: &[c_long] = &[
    libc::SYS_fchmod,
    libc::SYS_fchown,
    libc::SYS_fchownat,
    libc::SYS_umask,
    // Staying in one process group lets one signal end the whole run.
    libc::SYS_setpgid,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chmod,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_chown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_lchown,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utime,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_utimes,
    #[cfg(target_arch = "x86_64")]
    libc::SYS_futimesat,
];

/// The same, but the helper needs these to work.
const WITHOUT_EFFECT_FOR_PROGRAMS: [c_long; 3] = [libc::SYS_fchmodat, libc::SYS_utimensat, libc::SYS_setsid];

/// An argument's position, and a test of its low 32 bits.
type Test = (u8, SeccompCmpOp, u32);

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
        let conditions = tests.into_iter().map(condition).collect::<Result<_, _>>()?;
        self.0.entry(call).or_default().push(SeccompRule::new(conditions)?);
        Ok(())
    }

    fn unless_by_helper(&mut self, call: c_long) -> Result<()> {
        let lacks_key = SeccompCondition::new(passkey::ARGUMENT, SeccompCmpArgLen::Qword, Ne, passkey::value())?;
        self.0.entry(call).or_default().push(SeccompRule::new(vec![lacks_key])?);
        Ok(())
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
    /// For every confining level. The helper lives under these itself.
    pub fn for_helper() -> Result<Self> {
        let mut forbidden = Calls::of(FORBIDDEN);
        forbidden.unless_by_helper(libc::SYS_ptrace)?;
        let new_user = libc::CLONE_NEWUSER as u32;
        forbidden.when(libc::SYS_clone, [(0, MaskedEq(new_user.into()), new_user)])?;
        // Half of a datagram pair can still send to any socket that has a name.
        for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
            forbidden.when(libc::SYS_socketpair, [(1, MaskedEq(0xf), kind as u32)])?;
        }
        let scheduling = [
            libc::SYS_sched_setaffinity,
            libc::SYS_sched_setattr,
            libc::SYS_sched_setparam,
            libc::SYS_sched_setscheduler,
        ];
        for call in scheduling.into_iter().chain([libc::SYS_prlimit64, libc::SYS_setpriority]) {
            forbidden.when(call, [(0, Ne, 0)])?;
        }
        forbidden.when(libc::SYS_setpriority, [(1, Ne, 0)])?;
        // A file's owner is sent signals, and a lease makes others wait for the file.
        const F_SETOWN_EX: i32 = 15;
        for command in [libc::F_SETOWN, F_SETOWN_EX, libc::F_SETLEASE, libc::F_NOTIFY] {
            forbidden.when(libc::SYS_fcntl, [(1, Eq, command as u32)])?;
        }

        let mut absent = Calls::of(ABSENT);
        absent.unless_by_helper(libc::SYS_memfd_create)?;

        let mut controls = Calls::default();
        let harmless = [libc::FIONREAD, libc::FIONBIO, libc::FIOCLEX, libc::FIONCLEX];
        controls.when(libc::SYS_ioctl, harmless.map(|request| (1, Ne, request as u32)))?;

        Ok(Self(vec![
            forbidden.with_error(libc::EPERM)?,
            controls.with_error(libc::ENOTTY)?,
            absent.with_error(libc::ENOSYS)?,
            Calls::of(UNSUPPORTED).with_error(libc::EOPNOTSUPP)?,
            refuse_unknown_calls(),
        ]))
    }

    /// For a program that shares the host's file system: Landlock guards no metadata, and before version 3 no truncation.
    pub fn for_host_files() -> Result<Self> {
        let mut truncation = Calls::of(&[libc::SYS_truncate]);
        let mask = MaskedEq((libc::O_TRUNC | 3) as u64);
        for without_writing in [libc::O_TRUNC, libc::O_TRUNC | 3] {
            truncation.when(libc::SYS_openat, [(2, mask.clone(), without_writing as u32)])?;
            #[cfg(target_arch = "x86_64")]
            truncation.when(libc::SYS_open, [(1, mask.clone(), without_writing as u32)])?;
        }
        let mut without_effect = Calls::of(WITHOUT_EFFECT);
        WITHOUT_EFFECT_FOR_PROGRAMS.into_iter().try_for_each(|call| without_effect.unless_by_helper(call))?;
        Ok(Self(vec![truncation.with_error(libc::EPERM)?, without_effect.with_error(0)?]))
    }

    /// Where Landlock is too old to keep signals in, a program may signal only its first process and its own group.
    pub fn for_signals_only_to(leader: Pid) -> Result<Self> {
        let leader = leader.as_raw_nonzero().get();
        let mut signals = Calls::default();
        signals.when(libc::SYS_kill, [0, leader, -leader].map(|target| (0, Ne, target as u32)))?;
        for call in [libc::SYS_tkill, libc::SYS_tgkill, libc::SYS_rt_sigqueueinfo, libc::SYS_rt_tgsigqueueinfo] {
            signals.when(call, [(0, Ne, leader as u32)])?;
        }
        Ok(Self(vec![signals.with_error(libc::EPERM)?]))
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
