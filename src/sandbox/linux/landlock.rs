//! Landlock: the whole of level 2's file confinement, and a second line of defence at level 1.

use std::os::fd::{AsFd, AsRawFd, OwnedFd};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use landlock::{
    ABI, Access, AccessFs, BitFlags, PathBeneath, Ruleset, RulesetAttr, RulesetCreated, RulesetCreatedAttr,
    RulesetStatus, Scope,
};
use rustix::fs::{Mode, OFlags};

use super::namespaces::{DEVICES, OWN_TERMINAL};
use crate::sandbox::folder::{Folder, PROGRAM, RUN};
use crate::sandbox::view::View;
use crate::sandbox::wire::{Order, Stdin};

/// The first version that can keep signals inside a sandbox.
const SCOPING: ABI = ABI::V6;
/// Runtimes read the first four to choose the size of their heap and their number of threads. Assignments read the rest.
const MACHINE_FACTS: [&str; 7] = [
    "/proc/cpuinfo",
    "/proc/meminfo",
    "/proc/stat",
    "/sys/devices/system/cpu",
    "/proc/uptime",
    "/proc/loadavg",
    "/proc/version",
];

/// The descriptor at which the processes of a shell line hold the ruleset that sets a student's program apart from them.
pub const SEPARATING_RULESET: i32 = 250;
const MOST_ADDED_RULES: u32 = 24;

type Rule = (OwnedFd, BitFlags<AccessFs>);

pub struct Landlock {
    rules: Vec<Rule>,
    /// Holds `rules`, and is shared by the runs, since making it for each would be slow.
    ruleset: RulesetCreated,
    /// On the host, each program adds a rule for its own part of `/proc`. It is of no use once that program has ended.
    added_rules: Option<u32>,
    pub scopes_signals: bool,
    pub guards_truncation: bool,
}

fn kernel_version() -> i64 {
    const ASK_VERSION: u32 = 1;
    // SAFETY: with this flag the call reads no memory, and only returns a number.
    unsafe { libc::syscall(libc::SYS_landlock_create_ruleset, std::ptr::null::<u8>(), 0usize, ASK_VERSION) }
}

pub fn is_available() -> bool {
    kernel_version() >= 1
}

fn rule(path: &Path, access: BitFlags<AccessFs>) -> Option<Rule> {
    let opened = rustix::fs::open(path, OFlags::PATH | OFlags::CLOEXEC, Mode::empty()).ok()?;
    Some((opened, if path.is_dir() { access } else { access & AccessFs::from_file(SCOPING) }))
}

fn readable(path: &Path) -> Option<Rule> {
    rule(path, AccessFs::from_read(SCOPING))
}

/// Landlock cannot take back part of a folder, so one that holds something hidden is allowed entry by entry.
fn readable_around(path: &Path, view: &View, rules: &mut Vec<Rule>) {
    if !view.hidden.iter().any(|hidden| hidden.starts_with(path) && hidden != path) {
        return rules.extend(readable(path));
    }
    for entry in std::fs::read_dir(path).into_iter().flatten().flatten() {
        if entry.file_type().is_ok_and(|kind| !kind.is_symlink()) && !view.hidden.contains(&entry.path()) {
            readable_around(&entry.path(), view, rules);
        }
    }
}

fn terminal(path: &str) -> Option<Rule> {
    rule(Path::new(path), AccessFs::ReadFile | AccessFs::WriteFile | AccessFs::IoctlDev)
}

impl Landlock {
    pub fn over_private_root(folder: &Folder) -> Result<Self> {
        Self::with_own_folder(readable(Path::new("/")).into_iter().chain(terminal("/dev/pts")).collect(), folder)
    }

    pub fn over_host(view: &View, folder: &Folder) -> Result<Self> {
        ensure!(is_available(), "this kernel has no Landlock, or it is switched off");
        // A large folder that is allowed entry by entry takes a descriptor for each.
        crate::sandbox::spawn::lower(rustix::process::Resource::Nofile, 1 << 20)?;
        let mut rules: Vec<Rule> = MACHINE_FACTS.iter().filter_map(|path| readable(Path::new(path))).collect();
        for path in &view.shown {
            readable_around(path, view, &mut rules);
        }
        Ok(Self { added_rules: Some(0), ..Self::with_own_folder(rules, folder)? })
    }

    fn with_own_folder(mut rules: Vec<Rule>, folder: &Folder) -> Result<Self> {
        let device_files = AccessFs::MakeChar | AccessFs::MakeBlock;
        rules.extend(readable(&folder.base().join(PROGRAM)));
        rules.extend(rule(&folder.base().join(RUN), AccessFs::from_all(SCOPING) & !device_files));
        rules.extend(DEVICES.iter().filter_map(|path| rule(Path::new(path), AccessFs::ReadFile | AccessFs::WriteFile)));
        rules.extend(terminal(OWN_TERMINAL));
        let has = |version: ABI| kernel_version() >= version as i64 && std::env::var_os("OLD_LANDLOCK").is_none();
        let (scopes_signals, guards_truncation) = (has(SCOPING), has(ABI::V3));
        let ruleset = ruleset(&rules, scopes_signals)?;
        Ok(Self { ruleset, rules, added_rules: None, scopes_signals, guards_truncation })
    }

    /// Allows the message queues in this folder, in place of any earlier ones.
    pub fn allow_queues(&mut self, folder: OwnedFd) -> Result<()> {
        let queues = [(folder, AccessFs::ReadFile | AccessFs::WriteFile)];
        self.ruleset = add_rules(ruleset(&self.rules, self.scopes_signals)?, &queues)?;
        Ok(())
    }

    pub fn before_run(&mut self) -> Result<()> {
        if self.added_rules == Some(MOST_ADDED_RULES) {
            (self.ruleset, self.added_rules) = (ruleset(&self.rules, self.scopes_signals)?, Some(0));
        }
        self.added_rules = self.added_rules.map(|count| count + 1);
        Ok(())
    }

    /// Runs in the child.
    pub fn apply(&self, order: &Order) -> Result<()> {
        let own_rules = match self.added_rules {
            None => self.ruleset.try_clone()?,
            // The processes of a shell line do not exist yet, so no rule can name just their folders. This rule must
            // not reach other runs.
            Some(_) if order.is_sanitized && !order.launchers.is_empty() => {
                add_rules(ruleset(&self.rules, self.scopes_signals)?, readable(Path::new("/proc")).as_slice())?
            }
            Some(_) => add_rules(self.ruleset.try_clone()?, readable(Path::new("/proc/self")).as_slice())?,
        };
        // On the host, only the run's own terminal may be opened by name. The rule ends with that terminal.
        let has_terminal = self.added_rules.is_some() && order.stdin == Stdin::Terminal;
        let own_rules = add_rules(own_rules, has_terminal.then(|| terminal("/proc/self/fd/0")).flatten().as_slice())?;
        let status = own_rules.restrict_self().context("Landlock is refused")?;
        ensure!(status.ruleset != RulesetStatus::NotEnforced, "Landlock is not enforced");
        if order.launchers.is_empty() { Ok(()) } else { leave_separating_ruleset() }
    }
}

/// The ruleset forbids nothing by itself. Moving files between folders is the one right that every ruleset must grant.
fn leave_separating_ruleset() -> Result<()> {
    let right = if kernel_version() >= ABI::V2 as i64 { AccessFs::Refer } else { AccessFs::MakeBlock };
    let everywhere = rule(Path::new("/"), right.into());
    let ruleset = add_rules(Ruleset::default().handle_access(right)?.create()?, everywhere.as_slice())?;
    let ruleset = Option::<OwnedFd>::from(ruleset).context("Landlock is not enforced")?;
    // SAFETY: the child has its own table of descriptors, and uses none of them again before it executes the shell.
    unsafe { libc::dup2(ruleset.as_raw_fd(), SEPARATING_RULESET) };
    Ok(())
}

fn ruleset(rules: &[Rule], scopes_signals: bool) -> Result<RulesetCreated> {
    let mut ruleset = Ruleset::default().handle_access(AccessFs::from_all(SCOPING))?;
    if scopes_signals {
        ruleset = ruleset.scope(Scope::from_all(SCOPING))?;
    }
    add_rules(ruleset.create()?, rules)
}

fn add_rules(ruleset: RulesetCreated, rules: &[Rule]) -> Result<RulesetCreated> {
    let add =
        |ruleset: RulesetCreated, (opened, access): &Rule| ruleset.add_rule(PathBeneath::new(opened.as_fd(), *access));
    Ok(rules.iter().try_fold(ruleset, add)?)
}
