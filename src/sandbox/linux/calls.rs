//! Which calls are supervised at each level, and how each is answered.
//!
//! A call that runtimes try by themselves, or that reaches for the network, is not here. A plain filter refuses those.

use libc::c_long;
use seccompiler::SeccompCmpOp::{self, Eq, MaskedEq, Ne};

use crate::sandbox::{Level, Network};

/// An argument's position, and a test of its low 32 bits.
pub type Test = (u8, SeccompCmpOp, u32);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// It fails with this error. It works at that level.
    Deny(i32, Level),
    /// It goes through, and the objects are cleared away after the run.
    NoteIpcObject,
    /// It goes through until the run is being ended, which is done group by group.
    UnlessEnding,
    /// It goes through if it is aimed at a process of the run.
    WithinRun,
    /// The helper does it, to a file in the run's own folder. Landlock guards no metadata.
    ChangeMetadata,
    /// The run needs a guide if the signal is for one of its own processes.
    GuideSignal,
    /// The run needs a guide if a path lies in a folder that the whole machine shares.
    GuidePaths,
}

impl Answer {
    /// The error number where nobody can be asked. With 0 the call reports success, and with `None` it goes through.
    pub fn fixed(self) -> Option<i32> {
        match self {
            Self::Deny(error, _) => Some(error),
            Self::NoteIpcObject | Self::WithinRun => Some(libc::EPERM),
            Self::UnlessEnding | Self::ChangeMetadata => Some(0),
            Self::GuideSignal | Self::GuidePaths => None,
        }
    }
}

pub struct Rule {
    pub number: c_long,
    constant: &'static str,
    /// It applies to the calls that pass all of these.
    pub tests: Vec<Test>,
    pub answer: Answer,
}

impl Rule {
    pub fn name(&self) -> &'static str {
        self.constant.trim_start_matches("SYS_")
    }
}

/// What the kernel leaves to the helper at one level.
#[derive(Clone, Copy)]
pub struct Gaps {
    pub level: Level,
    /// The runs are traced from their start, so none has to be ended for want of a guide.
    pub is_guided: bool,
    pub network: Network,
    pub has_terminals: bool,
    /// `/tmp` is not the run's own folder.
    pub shares_tmp: bool,
    /// Landlock is too old to keep signals inside a run.
    pub leaks_signals: bool,
    /// Landlock is too old to guard a file's length.
    pub leaks_truncation: bool,
}

/// A call's number and the name of its constant.
type Call = (c_long, &'static str);

/// Those after `;` are the older forms, which only x86-64 still has.
macro_rules! calls {
    ($($call:ident)* $(; $($old:ident)*)?) => {
        &[$((libc::$call, stringify!($call)),)* $($(#[cfg(target_arch = "x86_64")] (libc::$old, stringify!($old)),)*)?]
    };
}

pub const SIGNALS: &[Call] = calls!(SYS_kill SYS_tkill SYS_tgkill SYS_rt_sigqueueinfo SYS_rt_tgsigqueueinfo);

/// The calls that take paths, with the places of those among their arguments.
pub const PATHS: &[(&[Call], &[usize])] = &[
    (
        calls!(SYS_chdir SYS_execve SYS_truncate SYS_statfs SYS_getxattr SYS_lgetxattr SYS_listxattr SYS_llistxattr),
        &[0],
    ),
    (calls!(; SYS_open SYS_creat SYS_stat SYS_lstat SYS_access SYS_readlink SYS_chmod), &[0]),
    (calls!(; SYS_mkdir SYS_mknod SYS_rmdir SYS_unlink), &[0]),
    (calls!(SYS_openat SYS_newfstatat SYS_statx SYS_faccessat SYS_faccessat2 SYS_readlinkat SYS_execveat), &[1]),
    (calls!(SYS_mkdirat SYS_mknodat SYS_unlinkat SYS_fchmodat SYS_utimensat), &[1]),
    (calls!(; SYS_rename SYS_link SYS_symlink), &[0, 1]),
    (calls!(SYS_renameat2 SYS_linkat; SYS_renameat), &[1, 3]),
    (calls!(SYS_symlinkat), &[0, 2]),
];

pub fn rules(gaps: Gaps) -> Vec<Rule> {
    let mut rules = Vec::new();
    let mut add = |calls: &[Call], tests: &[Test], answer| {
        rules.extend(calls.iter().map(|&(number, constant)| Rule { number, constant, tests: tests.into(), answer }));
    };
    let has = |argument: u8, flag: i32| [(argument, MaskedEq(flag as u64), flag as u32)];

    let never = Answer::Deny(libc::EPERM, Level::Limits);
    // A server on a local socket. Sockets of other kinds cannot be made at all.
    if gaps.network == Network::None {
        add(calls!(SYS_bind), &[], never);
    }
    // Half of a datagram pair can still send to any socket that has a name.
    for kind in [libc::SOCK_DGRAM, libc::SOCK_RAW] {
        add(calls!(SYS_socketpair), &[(1, MaskedEq(0xf), kind as u32)], never);
    }
    // Other processes.
    add(calls!(SYS_ptrace SYS_process_vm_readv SYS_process_vm_writev SYS_process_madvise SYS_kcmp), &[], never);
    add(calls!(SYS_pidfd_getfd SYS_ioprio_set SYS_migrate_pages SYS_move_pages), &[], never);
    add(calls!(SYS_prlimit64), &[(0, Ne, 0)], never);
    let scheduling = calls!(SYS_sched_setaffinity SYS_sched_setattr SYS_sched_setparam SYS_sched_setscheduler);
    add(scheduling, &[(0, Ne, 0)], Answer::WithinRun);
    [0, 1].into_iter().for_each(|argument| add(calls!(SYS_setpriority), &[(argument, Ne, 0)], Answer::WithinRun));
    // A file's owner is sent signals, and a lease makes others wait for the file.
    const F_SETOWN_EX: i32 = 15;
    for command in [libc::F_SETOWN, F_SETOWN_EX, libc::F_SETLEASE, libc::F_NOTIFY] {
        add(calls!(SYS_fcntl), &[(1, Eq, command as u32)], never);
    }
    // Ways round the confinement, and parts of the kernel that few assignments need.
    add(calls!(SYS_unshare SYS_setns SYS_open_by_handle_at SYS_inotify_add_watch SYS_fanotify_init), &[], never);
    add(calls!(SYS_bpf SYS_perf_event_open SYS_userfaultfd SYS_syslog), &[], never);
    add(calls!(SYS_add_key SYS_request_key SYS_keyctl), &[], never);
    add(calls!(SYS_clone), &has(0, libc::CLONE_NEWUSER), never);
    // No process is charged for the memory of such a file.
    add(calls!(SYS_memfd_create), &[], Answer::Deny(libc::ENOSYS, Level::Limits));

    let making_ipc_objects = calls!(SYS_shmget SYS_msgget SYS_semget SYS_mq_open);
    if gaps.level == Level::Namespaces {
        add(making_ipc_objects, &[], Answer::NoteIpcObject);
    } else {
        let at_level_1 = Answer::Deny(libc::EPERM, Level::Namespaces);
        add(making_ipc_objects, &[], at_level_1);
        add(calls!(SYS_shmat SYS_shmctl SYS_msgsnd SYS_msgrcv SYS_msgctl SYS_mq_unlink), &[], at_level_1);
        add(calls!(SYS_semop SYS_semtimedop SYS_semctl; SYS_utime SYS_utimes SYS_futimesat), &[], at_level_1);
        add(calls!(SYS_fchmod SYS_fchmodat SYS_utimensat; SYS_chmod), &[], Answer::ChangeMetadata);
        add(calls!(SYS_setsid SYS_setpgid), &[], Answer::UnlessEnding);
        if gaps.leaks_truncation {
            add(calls!(SYS_truncate), &[], at_level_1);
        }
    }

    if gaps.is_guided {
        return rules;
    }
    if gaps.leaks_signals {
        add(SIGNALS, &[(0, Ne, 0)], Answer::GuideSignal);
    }
    // Even where `/tmp` leads to the run's own folder, only a guide can make that folder go by the name.
    add(calls!(SYS_chdir), &[], Answer::GuidePaths);
    if gaps.shares_tmp {
        // A run's own `/tmp` starts empty, so nothing is missed until the run writes there.
        for flag in [libc::O_WRONLY, libc::O_RDWR, libc::O_CREAT] {
            add(calls!(SYS_openat), &has(2, flag), Answer::GuidePaths);
            add(calls!(; SYS_open), &has(1, flag), Answer::GuidePaths);
        }
        add(calls!(SYS_mkdirat SYS_mknodat; SYS_creat SYS_mkdir SYS_mknod), &[], Answer::GuidePaths);
        add(calls!(SYS_renameat2 SYS_linkat; SYS_rename SYS_renameat SYS_link), &[], Answer::GuidePaths);
        add(calls!(SYS_symlinkat; SYS_symlink), &[], Answer::GuidePaths);
    }
    rules
}
