//! Confinement on Linux: what each level does once for a helper, and what it does for every run.

mod calls;
mod landlock;
mod namespaces;
pub mod own_calls;
mod passkey;
mod procfs;
mod ptrace;
mod seccomp;
#[cfg_attr(not(target_arch = "x86_64"), path = "no_stepping.rs")]
mod stepping;
mod supervision;
mod tracer;
mod users;
mod waiting;

use std::ffi::c_void;
use std::fs::File;
use std::io;
use std::mem::MaybeUninit;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::Ordering;

use anyhow::{Context, Result};
use rustix::process::{DumpableBehavior, Pid, Resource, Signal};
use rustix::thread::{CapabilitySet, CapabilitySets};

use self::calls::Gaps;
use self::landlock::Landlock;
use self::namespaces::Namespaces;
pub use self::namespaces::{map_ids, mount_overlay, unmount_overlay};
use self::procfs::{HAS_IPC_OBJECTS, IS_ENDING};
pub use self::procfs::{
    hold_deleted_files, ipc_memory_kib, kill_descendants, map_shared_memory, proportional_memory_kib,
    runnable_elsewhere, sample_tree,
};
use self::seccomp::Filters;
pub use self::stepping::search_for_loop;
use self::supervision::{Guide, Supervisor};
pub use self::tracer::Tracer;
use self::users::WorkerUser;
pub use self::waiting::{is_listening, stillness};
use super::execution::Denial;
use super::folder::Folder;
use super::wire::{Channel, Order, Setup};
use super::{Level, spawn};

/// Where the kernel's count of processes is shared with the user's other work, it can only be a distant backstop.
const SHARED_PROCESS_MARGIN: u64 = 4096;

pub struct Confinement {
    kind: Kind,
    fixed_layout: bool,
    process_backstop: u64,
    supervisor: Option<Arc<Supervisor>>,
    /// It is there when every run of this helper is guided.
    guide: Option<Arc<Guide>>,
}

enum Kind {
    Namespaces(Namespaces, Option<Landlock>),
    Landlock(Landlock),
    Users(WorkerUser, Filters),
    Limits,
}

/// What goes with a program while it runs.
pub struct Attendant {
    guide: Option<Arc<Guide>>,
    /// Landlock's rule for the program's own `/proc` folder lasts only while the kernel keeps that folder cached.
    _kept_open: Option<File>,
}

impl Confinement {
    pub fn enter(setup: &Setup, channel: &mut Channel) -> Result<(Self, Folder)> {
        let process_backstop = procfs::tasks_on_machine() + SHARED_PROCESS_MARGIN;
        // SAFETY: takes a number, and changes only how later programs are laid out.
        let fixed_layout = unsafe { libc::personality(libc::ADDR_NO_RANDOMIZE as _) } != -1;
        let on_disk = |owner| Folder::create_in(&setup.temporary_folder, owner);
        let (kind, folder) = match setup.level {
            Level::Namespaces => {
                let (namespaces, folder) = Namespaces::enter(setup, channel)?;
                let landlock = landlock::is_available().then(|| Landlock::over_private_root(&folder)).transpose()?;
                (Kind::Namespaces(namespaces, landlock), folder)
            }
            Level::Landlock => {
                let folder = on_disk(None)?;
                let landlock = Landlock::over_host(&setup.view, &folder)?;
                (Kind::Landlock(landlock), folder)
            }
            Level::Users => {
                let user = WorkerUser::claim(setup)?;
                let folder = on_disk(Some(user.id))?;
                (Kind::Users(user, Filters::for_keeping_the_mask()?), folder)
            }
            Level::Limits => (Kind::Limits, on_disk(None)?),
        };
        rustix::process::set_child_subreaper(Some(rustix::process::getpid()))?;
        let mut confinement = Self { kind, fixed_layout, process_backstop, supervisor: None, guide: None };
        if setup.level != Level::Limits {
            rustix::process::set_dumpable_behavior(DumpableBehavior::NotDumpable)?;
            // Otherwise root regains its capabilities when it executes a program. An ordinary user may not drop these.
            for bit in 0..64 {
                let _ = rustix::thread::remove_capability_from_bounding_set(CapabilitySet::from_bits_retain(1 << bit));
            }
            confinement.filter_calls(setup, &folder).context("seccomp is refused")?;
        }
        Ok((confinement, folder))
    }

    /// The filters are installed once and inherited, because compiling one would be the largest cost of a run.
    fn filter_calls(&mut self, setup: &Setup, folder: &Folder) -> Result<()> {
        let landlock = if let Kind::Landlock(landlock) = &self.kind { Some(landlock) } else { None };
        let gaps = Gaps {
            level: setup.level,
            is_guided: setup.room.is_guided,
            network: setup.room.network,
            has_terminals: setup.room.has_terminals,
            shares_tmp: Path::new("/tmp").read_link().ok() != Some(folder.scratch()),
            leaks_signals: landlock.is_some_and(|landlock| !landlock.scopes_signals),
            leaks_truncation: landlock.is_some_and(|landlock| !landlock.guards_truncation),
        };
        let guide = Arc::new(Guide::new(&setup.view, folder, gaps.leaks_signals));
        self.supervisor = Supervisor::start(gaps, guide.clone())?;
        // With no supervisor to say when a guide is needed, level 2 always has one.
        let is_guided = setup.room.is_guided || self.supervisor.is_none() && setup.level == Level::Landlock;
        self.guide = is_guided.then_some(guide);
        Filters::for_helper(gaps)?.apply()?;
        // The supervisor stays behind in the first namespace, and would keep a run's objects alive there.
        self.renew_ipc()
    }

    fn renew_ipc(&mut self) -> Result<()> {
        let Kind::Namespaces(_, landlock) = &mut self.kind else { return Ok(()) };
        let queues = namespaces::renew_ipc()?;
        landlock.as_mut().zip(queues).map_or(Ok(()), |(landlock, queues)| landlock.allow_queues(queues))
    }

    pub fn has_fixed_layout(&self) -> bool {
        self.fixed_layout
    }

    pub fn notices_denials(&self) -> bool {
        self.supervisor.is_some() || matches!(self.kind, Kind::Limits)
    }

    pub fn before_run(&mut self, order: &Order) -> Result<()> {
        IS_ENDING.store(false, Ordering::SeqCst);
        match &mut self.kind {
            Kind::Namespaces(namespaces, _) => namespaces.before_run(order),
            Kind::Landlock(landlock) => landlock.before_run(),
            _ => Ok(()),
        }
    }

    /// Runs in the child, just before it executes the program.
    pub fn restrict_child(&self, order: &Order) -> Result<()> {
        let exact_count = match &self.kind {
            Kind::Namespaces(namespaces, _) => {
                namespaces.own_processes().map(|own| own + self.supervisor.iter().len() as u64)
            }
            Kind::Users(..) => Some(0),
            Kind::Landlock(..) | Kind::Limits => None,
        };
        let processes = exact_count.map_or(self.process_backstop, |ours| u64::from(order.limits.processes) + ours);
        spawn::lower(Resource::Nproc, processes)?;
        match &self.kind {
            Kind::Namespaces(_, landlock) => landlock.as_ref().map_or(Ok(()), |landlock| landlock.apply(order))?,
            Kind::Landlock(landlock) => {
                landlock.apply(order)?;
                let none = CapabilitySet::empty();
                rustix::thread::set_capabilities(
                    None,
                    CapabilitySets { effective: none, permitted: none, inheritable: none },
                )?;
            }
            Kind::Users(user, filters) => {
                user.switch_to()?;
                filters.apply()?;
            }
            Kind::Limits => {}
        }
        Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)
    }

    /// Runs in the child, last of all. Returns whether the helper now traces it, which some machines refuse.
    pub fn be_traced(&self, order: &Order) -> Result<bool> {
        let needs_filter = order.tracing.for_signals || self.guide.is_some();
        // Without a tracer the filter would make those calls fail, and without the filter a tracer would miss them.
        let is_wanted = if needs_filter { seccomp::can_report() } else { !order.launchers.is_empty() };
        let is_traced = is_wanted && ptrace::trace_me().is_ok();
        if let Some(guide) = &self.guide {
            Filters::for_guiding(is_traced, guide.confines_signals)?.apply()?;
        }
        // This comes last, since it also catches the call that applies a filter.
        if is_traced && order.tracing.for_signals {
            Filters::for_reporting_signals()?.apply()?;
        }
        Ok(is_traced)
    }

    pub fn attendant(&self, child: Pid) -> Attendant {
        let kept_open = matches!(self.kind, Kind::Landlock(..)).then(|| File::open(format!("/proc/{child}")).ok());
        Attendant { guide: self.guide.clone(), _kept_open: kept_open.flatten() }
    }

    /// Clears away what the runs have left outside their folder, once the last of them has ended.
    pub fn after_run(&mut self, order: &Order, folder: &Folder) -> Result<Option<Denial>> {
        let seen = self.supervisor.as_ref().map(|supervisor| supervisor.take_seen()).unwrap_or_default();
        if seen.changed_metadata {
            folder.distrust_times();
        }
        if !order.place.is_last {
            return Ok(seen.denial);
        }
        if HAS_IPC_OBJECTS.swap(false, Ordering::Relaxed) {
            self.renew_ipc()?;
        }
        if let Kind::Users(user, _) = &self.kind {
            user.sweep()?;
        }
        Ok(seen.denial)
    }
}

fn kernel_is_at_least(wanted: [u32; 2]) -> bool {
    let system = rustix::system::uname();
    let release = system.release().to_string_lossy();
    release.split(['.', '-']).take(2).filter_map(|part| part.parse::<u32>().ok()).ge(wanted)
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
    // SAFETY: CLONE_VFORK suspends this thread until the child executes or exits, and the child has its own stack. So
    // the child takes this thread's place in our memory, and shares the allocator with the supervisor as this one does.
    let pid = unsafe { libc::clone(enter, top.cast(), flags, (&raw mut child).cast()) };
    Pid::from_raw(pid.max(0)).ok_or_else(io::Error::last_os_error)
}
