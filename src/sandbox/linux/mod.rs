//! Confinement on Linux: what each level does once for a helper, and what it does for every run.

mod landlock;
mod namespaces;
pub mod own_calls;
mod passkey;
mod procfs;
mod ptrace;
mod seccomp;
#[cfg_attr(not(target_arch = "x86_64"), path = "no_stepping.rs")]
mod stepping;
mod tracer;
mod users;

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::path::PathBuf;

use anyhow::{Context, Result};
use rustix::process::{DumpableBehavior, Pid, Resource, Signal};
use rustix::thread::{CapabilitySet, CapabilitySets};

use self::landlock::Landlock;
use self::namespaces::Namespaces;
pub use self::namespaces::map_ids;
pub use self::procfs::{
    hold_deleted_files, kill_descendants, map_shared_memory, proportional_memory_kib, runnable_elsewhere, sample_tree,
};
use self::seccomp::Filters;
pub use self::stepping::search_for_loop;
pub use self::tracer::Tracer;
use self::users::WorkerUser;
use super::folder::Folder;
use super::wire::{Channel, Job, Setup};
use super::{Level, spawn};

/// Where the kernel's count of processes is shared with the user's other work, it can only be a distant backstop.
const SHARED_PROCESS_MARGIN: u64 = 4096;

pub struct Confinement {
    kind: Kind,
    fixed_layout: bool,
    process_backstop: u64,
}

enum Kind {
    Namespaces(Namespaces, Option<Landlock>),
    Landlock(Landlock),
    Users(WorkerUser, Filters),
    Limits,
}

/// What must stay open while a program runs.
pub type KeptOpen = Option<File>;

impl Confinement {
    pub fn enter(setup: &Setup, channel: &mut Channel) -> Result<(Self, Folder)> {
        let process_backstop = procfs::tasks_on_machine() + SHARED_PROCESS_MARGIN;
        // SAFETY: takes a number, and changes only how later programs are laid out.
        let fixed_layout = unsafe { libc::personality(libc::ADDR_NO_RANDOMIZE as _) } != -1;
        let on_disk = |owner| Folder::create_in(&setup.temporary_folder, owner);
        let (kind, folder) = match setup.level {
            Level::Namespaces => {
                let (namespaces, folder) = Namespaces::enter(&setup.view, channel)?;
                let landlock = landlock::is_available().then(|| Landlock::over_private_root(&folder)).transpose()?;
                (Kind::Namespaces(namespaces, landlock), folder)
            }
            Level::Landlock => {
                let folder = on_disk(None)?;
                let landlock = Landlock::over_host(&setup.view, &folder)?;
                Filters::for_host_files()?.apply().context("seccomp is refused")?;
                (Kind::Landlock(landlock), folder)
            }
            Level::Users => {
                let user = WorkerUser::claim(setup)?;
                let folder = on_disk(Some(user.id))?;
                (Kind::Users(user, Filters::for_host_files()?), folder)
            }
            Level::Limits => (Kind::Limits, on_disk(None)?),
        };
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        if setup.level != Level::Limits {
            rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
            // Otherwise root regains its capabilities when it executes a program. An ordinary user may not drop these.
            for bit in 0..64 {
                let _ = rustix::thread::remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << bit));
            }
            // Installed once and inherited, because compiling a filter would be the largest cost of a run.
            Filters::for_helper()?.apply().context("seccomp is refused")?;
        }
        Ok((Self { kind, fixed_layout, process_backstop }, folder))
    }

    pub fn has_fixed_layout(&self) -> bool {
        self.fixed_layout
    }

    pub fn before_run(&mut self, job: &Job) -> Result<()> {
        match &mut self.kind {
            Kind::Namespaces(namespaces, _) => namespaces.before_run(job),
            Kind::Landlock(landlock) => landlock.before_run(),
            _ => Ok(()),
        }
    }

    /// Runs in the child, just before it executes the program.
    pub fn restrict_child(&self, job: &Job) -> Result<()> {
        let exact_count = match &self.kind {
            Kind::Namespaces(namespaces, _) => namespaces.own_processes(),
            Kind::Users(..) => Some(0),
            Kind::Landlock(..) | Kind::Limits => None,
        };
        let processes = exact_count.map_or(self.process_backstop, |ours| u64::from(job.limits.processes) + ours);
        spawn::lower(Resource::Nproc, processes)?;
        match &self.kind {
            Kind::Namespaces(_, landlock) => landlock.as_ref().map_or(Ok(()), |landlock| landlock.apply(job))?,
            Kind::Landlock(landlock) => {
                landlock.apply(job)?;
                let none = CapabilitySet::empty();
                rustix::thread::set_capabilities(
                    None,
                    CapabilitySets { effective: none, permitted: none, inheritable: none },
                )?;
                if !landlock.scopes_signals {
                    Filters::for_signals_only_to(rustix::process::getpid())?.apply()?;
                }
            }
            Kind::Users(user, filters) => {
                user.switch_to()?;
                filters.apply()?;
            }
            Kind::Limits => {}
        }
        Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)
    }

    /// Landlock's rule for the program's own `/proc` folder lasts only while the kernel keeps that folder cached.
    pub fn keep_open(&self, child: Pid) -> KeptOpen {
        matches!(self.kind, Kind::Landlock(..)).then(|| File::open(format!("/proc/{child}")).ok())?
    }

    pub fn after_run(&self) -> Result<()> {
        match &self.kind {
            Kind::Users(user, _) => user.sweep(),
            _ => Ok(()),
        }
    }
}

/// Runs in the child, last of all. Returns whether the helper now traces it, which some machines refuse.
pub fn be_traced(job: &Job) -> Result<bool> {
    // Without a tracer the filter would make those calls fail, and without the filter a tracer would miss them.
    let is_possible = !job.tracing.for_signals || seccomp::can_report();
    let is_traced = is_possible && ptrace::trace_me().is_ok();
    if is_traced && job.tracing.for_signals {
        Filters::for_reporting_signals()?.apply()?;
    }
    Ok(is_traced)
}

/// The size of the machine's memory, in bytes.
pub fn machine_memory() -> u64 {
    static MEMORY: std::sync::LazyLock<u64> = std::sync::LazyLock::new(|| {
        let machine = rustix::system::sysinfo();
        (machine.totalram as u64).saturating_mul(machine.mem_unit.into())
    });
    *MEMORY
}

/// This path leads to the running executable even after an upgrade has replaced its file.
pub fn own_executable() -> io::Result<PathBuf> {
    Ok("/proc/self/exe".into())
}

/// Runs `child` in a new process that borrows our memory until it executes a program, which saves copying page tables.
pub fn fork_into(mut child: &mut dyn FnMut()) -> io::Result<Pid> {
    extern "C" fn enter(child: *mut c_void) -> i32 {
        // SAFETY: this is the pointer passed to `clone` below, whose caller is suspended and cannot touch the closure.
        let child = unsafe { &mut *child.cast::<&mut dyn FnMut()>() };
        child();
        libc::EXIT_FAILURE
    }
    #[repr(align(16))]
    struct Stack([MaybeUninit<u8>; 256 << 10]);
    let mut stack = Stack([MaybeUninit::uninit(); _]);
    let top = stack.0.as_mut_ptr_range().end;
    let flags = libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD;
    // SAFETY: the helper has one thread, and CLONE_VFORK suspends it until the child executes or exits. The child has
    // its own stack and is the only one to use our memory, the allocator included.
    let pid = unsafe { libc::clone(enter, top.cast(), flags, (&raw mut child).cast()) };
    Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)
}
