//! Level 1: the helper becomes the first process of new namespaces that show only the toolchain and its own folder.
//!
//! The namespaces are made once for a helper. Nothing in them can pass from one run to the next: the helper ends every
//! process and empties the folder, all else is read-only, and a run that made an IPC object leaves with its namespace.

use std::ffi::CString;
use std::fs::{self, File};
use std::io::Write;
use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::fs::{FileExt, symlink};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use rustix::fs::StatVfsMountFlags;
use rustix::mount::{self, FsMountFlags, FsOpenFlags, MountAttrFlags, MountFlags, MountPropagationFlags, UnmountFlags};
use rustix::process::{Gid, Pid, Signal, Uid, WaitOptions};

use super::{kernel_is_at_least, passkey};
use crate::sandbox::Network;
use crate::sandbox::base::NOBODY;
use crate::sandbox::disk::remove_contents;
use crate::sandbox::folder::{self, Folder, PROGRAM, RUN};
use crate::sandbox::view::View;
use crate::sandbox::wire::{self, Channel, Order, Room, Setup, Tag};

pub const DEVICES: [&str; 5] = ["/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom"];
/// It leads to the terminal of the session that opens it, and every run has a session of its own.
pub const OWN_TERMINAL: &str = "/dev/tty";
const BASE: &str = "/box";
const OLD_ROOT: &str = "/old-root";
/// Not 0, so that a program has no capabilities once it is executed.
const INNER_ID: u32 = 1000;

pub struct Namespaces {
    last_pid: Option<File>,
    capacity: (u64, usize),
    own_processes: Option<u64>,
}

/// Runs in the grader. Root's programs become `nobody`, because the kernel exempts root from the limit on processes.
pub fn map_ids(helper: u32) -> Result<()> {
    let write = |file: &str, text: String| fs::write(format!("/proc/{helper}/{file}"), text);
    let (user, group) = (rustix::process::geteuid().as_raw(), rustix::process::getegid().as_raw());
    // Root stays mapped too, which lets the helper reach a toolchain under root's home.
    let as_nobody = |own: u32| format!("{INNER_ID} {NOBODY} 1\n{} {own} 1\n", INNER_ID + 1);
    let mapped = if user == 0 && write("gid_map", as_nobody(group)).is_ok() {
        write("uid_map", as_nobody(user))
    } else {
        write("setgroups", "deny".into())
            .and_then(|()| write("gid_map", format!("{INNER_ID} {group} 1\n")))
            .and_then(|()| write("uid_map", format!("{INNER_ID} {user} 1\n")))
    };
    mapped.context("cannot map ids in a user namespace")
}

fn unshare(flags: i32) -> std::io::Result<()> {
    // SAFETY: these flags do not part the helper from its descriptors.
    unsafe { passkey::call(libc::SYS_unshare, [flags as usize, 0, 0, 0]) }.map(drop)
}

impl Namespaces {
    pub fn enter(Setup { view, room, .. }: &Setup, channel: &mut Channel) -> Result<(Self, Folder)> {
        let was_root = rustix::process::geteuid().is_root();
        unshare(libc::CLONE_NEWUSER).context("user namespaces are refused")?;
        wire::send(&mut channel.replies, Tag::MapIds, &[])?;
        channel.replies.flush()?;
        wire::receive(&mut channel.requests, &mut Vec::new())?.context("the ids were not mapped")?;

        // Setting groups is allowed exactly when `map_ids` took its first way.
        let is_nobody = rustix::thread::set_thread_groups(&[]).is_ok();
        let (user, group) = (Uid::from_raw(INNER_ID), Gid::from_raw(INNER_ID));
        rustix::thread::set_thread_res_gid(group, group, group).context("cannot act in a user namespace")?;
        rustix::thread::set_thread_res_uid(user, user, user).context("cannot act in a user namespace")?;
        let own_network = if room.network == Network::Machine { 0 } else { libc::CLONE_NEWNET };
        unshare(libc::CLONE_NEWNS | libc::CLONE_NEWPID | libc::CLONE_NEWIPC | own_network | libc::CLONE_NEWUTS)
            .context("namespaces are refused inside a user namespace")?;
        become_first_process()?;
        rustix::system::sethostname(b"sandbox").context("cannot act in a user namespace")?;
        if room.network == Network::Loopback {
            start_loopback().context("cannot start a loopback")?;
        }
        build_root(view, room).context("cannot build a private file system")?;

        // The helper and the process that it forked from count against a program's limit on processes. Older kernels
        // do not count by namespace.
        let own_processes = (kernel_is_at_least([5, 14]) && (is_nobody || !was_root)).then_some(2);
        let last_pid = File::options().write(true).open("/proc/sys/kernel/ns_last_pid").ok();
        // The helper's second thread takes an id far from those of the programs.
        last_pid.iter().for_each(|file| _ = file.write_at(b"30000", 0));
        Ok((Self { last_pid, capacity: (0, 0), own_processes }, Folder::mounted_at(Path::new(BASE))))
    }

    /// How many processes the kernel counts beside the program's. `None` when it counts strangers' too.
    pub fn own_processes(&self) -> Option<u64> {
        self.own_processes
    }

    pub fn before_run(&mut self, order: &Order) -> Result<()> {
        // Every program gets the same process id, so one that seeds a generator with it repeats itself.
        if let Some(last_pid) = &self.last_pid {
            let _ = last_pid.write_at(b"1", 0);
        }
        // The file system is a little larger than the limits, so that the survey finds them broken before a write fails.
        // Its size is rounded up, so that it seldom has to be mounted again.
        let (given, entries) = folder::allowance(order);
        let entries = (entries + 64).next_multiple_of(1024);
        let size = (order.limits.disk.as_u64() + given + entries as u64 * 4096).next_multiple_of(1 << 24);
        if self.capacity != (size, entries) {
            let options = format!("size={size},nr_inodes={entries}");
            mount::mount_remount(Path::new(BASE).join(RUN), MountFlags::NOSUID | MountFlags::NODEV, options)?;
            self.capacity = (size, entries);
        }
        Ok(())
    }
}

/// Leaves the IPC namespace for an empty one, which frees all that was in it. Returns the folder of its message queues.
pub fn renew_ipc() -> Result<Option<OwnedFd>> {
    unshare(libc::CLONE_NEWIPC).context("cannot make an IPC namespace")?;
    let queues = mount::fsopen("mqueue", FsOpenFlags::FSOPEN_CLOEXEC).and_then(|system| {
        mount::fsconfig_create(&system)?;
        mount::fsmount(&system, FsMountFlags::FSMOUNT_CLOEXEC, MountAttrFlags::empty())
    });
    Ok(queues.ok())
}

/// A pid namespace starts with the next child, so the helper goes on in one. Its death ends all that is inside.
fn become_first_process() -> Result<()> {
    // SAFETY: the helper has one thread, so the child may do anything that the helper could.
    let pid = unsafe { libc::fork() };
    if pid < 0 {
        bail!("cannot start a process: {}", std::io::Error::last_os_error());
    }
    if let Some(child) = Pid::from_raw(pid) {
        let _ = rustix::process::waitpid(Some(child), WaitOptions::empty());
        // SAFETY: the child has taken over all of the helper's state, so none of it is ours to flush.
        unsafe { libc::_exit(0) }
    }
    Ok(rustix::process::set_parent_process_death_signal(Some(Signal::KILL))?)
}

fn start_loopback() -> Result<()> {
    let socket = rustix::net::socket(rustix::net::AddressFamily::INET, rustix::net::SocketType::DGRAM, None)?;
    // SAFETY: the structure is plain numbers, and is the one that this request reads.
    let failed = unsafe {
        let mut interface: libc::ifreq = std::mem::zeroed();
        interface.ifr_name[..2].copy_from_slice(&[b'l' as _, b'o' as _]);
        interface.ifr_ifru.ifru_flags = libc::IFF_UP as _;
        libc::ioctl(socket.as_raw_fd(), libc::SIOCSIFFLAGS as _, &raw const interface) != 0
    };
    if failed { Err(std::io::Error::last_os_error().into()) } else { Ok(()) }
}

/// Shows `lower` in the empty folder `at`, beneath which the run's changes are kept. Returns whether the kernel could.
pub fn mount_overlay(lower: &Path, at: &Path) -> bool {
    let [upper, spare] = ["upper", "spare"].map(|name| at.join(name));
    let options =
        format!("userxattr,lowerdir={},upperdir={},workdir={}", lower.display(), upper.display(), spare.display());
    let flags = MountFlags::NOSUID | MountFlags::NODEV;
    // Before this version a folder in memory cannot hold the marks without which an overlay fails some removals.
    let is_mounted = kernel_is_at_least([6, 6])
        && [upper, spare].iter().all(|folder| fs::create_dir(folder).is_ok())
        && CString::new(options).is_ok_and(|options| mount::mount("overlay", at, "overlay", flags, &*options).is_ok());
    if !is_mounted {
        let _ = remove_contents(at);
    }
    is_mounted
}

pub fn unmount_overlay(at: &Path) {
    let _ = mount::unmount(at, UnmountFlags::DETACH | UnmountFlags::NOFOLLOW);
}

fn build_root(view: &View, room: &Room) -> Result<()> {
    mount::mount_change("/", MountPropagationFlags::PRIVATE | MountPropagationFlags::REC)?;
    // Any folder would do to mount on: the pivot moves the new root off it again.
    mount_tmpfs(Path::new("/dev"))?;
    fs::create_dir(format!("/dev{OLD_ROOT}"))?;
    rustix::process::pivot_root("/dev", format!("/dev{OLD_ROOT}"))?;
    std::env::set_current_dir("/")?;

    let covers = show_toolchain(view)?;
    for device in DEVICES.map(Path::new) {
        bind_read_only(&on_host(device), device)?;
    }
    if room.has_terminals {
        bind_read_only(&on_host(Path::new(OWN_TERMINAL)), Path::new(OWN_TERMINAL))?;
        fs::create_dir("/dev/pts")?;
        let (flags, options) = (MountFlags::NOSUID | MountFlags::NOEXEC, c"newinstance,ptmxmode=600,max=16");
        mount::mount("devpts", "/dev/pts", "devpts", flags, options).context("cannot mount /dev/pts")?;
        symlink("pts/ptmx", "/dev/ptmx")?;
    }
    if let Some(base) = &room.base {
        bind_read_only(&on_host(&base.folder), &Path::new(BASE).join(folder::BASE))?;
        base.alias.iter().try_for_each(|alias| symlink(Folder::mounted_at(Path::new(BASE)).work(), alias))?;
    }
    fs::create_dir("/proc")?;
    let inert = MountFlags::NOSUID | MountFlags::NODEV | MountFlags::NOEXEC;
    mount::mount("proc", "/proc", "proc", inert, c"hidepid=2").context("cannot mount /proc")?;
    mount::unmount(OLD_ROOT, UnmountFlags::DETACH)?;
    fs::remove_dir(OLD_ROOT)?;

    let (program, run) = (Path::new(BASE).join(PROGRAM), Path::new(BASE).join(RUN));
    mount_tmpfs(&program)?;
    mount_tmpfs(&run)?;
    std::env::set_current_dir(&program)?;
    bind_read_only(&program, &program)?;

    let scratch = Folder::mounted_at(Path::new(BASE)).scratch();
    let descriptors = [("fd", ""), ("stdin", "/0"), ("stdout", "/1"), ("stderr", "/2")];
    for (name, number) in descriptors {
        symlink(format!("/proc/self/fd{number}"), format!("/dev/{name}"))?;
    }
    symlink(&scratch, "/dev/shm")?;
    // A toolchain that lies under /tmp has taken the name already.
    let _ = symlink(&scratch, "/tmp");
    covers.iter().map(PathBuf::as_path).chain([Path::new("/")]).try_for_each(make_read_only)
}

/// Mounts what is shown and covers what is hidden, from the top down. Returns the covers.
fn show_toolchain(view: &View) -> Result<Vec<PathBuf>> {
    let hidden = view.hidden.iter().map(|path| (path, false));
    let mut rules: Vec<(&PathBuf, bool)> = hidden.chain(view.shown.iter().map(|path| (path, true))).collect();
    rules.sort();
    let mut covers = Vec::new();
    for (index, &(path, is_shown)) in rules.iter().enumerate() {
        let is_in_sight = rules[..index].iter().rfind(|(above, _)| path.starts_with(above)).is_some_and(|rule| rule.1);
        if is_shown && !is_in_sight {
            bind_read_only(&on_host(path), path)?;
        } else if !is_shown && is_in_sight && path.is_dir() {
            mount_tmpfs(path)?;
            covers.push(path.clone());
        } else if !is_shown && is_in_sight && path.exists() {
            bind_read_only(&on_host(Path::new("/dev/null")), path)?;
        }
    }
    for (name, real) in view.links.iter().filter(|(name, _)| name.symlink_metadata().is_err()) {
        let _ = name.parent().map(fs::create_dir_all);
        // The name may lie in a read-only folder and lead through a link that is not shown. The real path still works.
        let _ = symlink(real, name);
    }
    Ok(covers)
}

fn on_host(path: &Path) -> PathBuf {
    Path::new(OLD_ROOT).join(path.strip_prefix("/").unwrap_or(path))
}

fn mount_tmpfs(at: &Path) -> Result<()> {
    fs::create_dir_all(at)?;
    mount::mount("tmpfs", at, "tmpfs", MountFlags::NOSUID | MountFlags::NODEV, c"mode=755")
        .with_context(|| format!("cannot mount {}", at.display()))
}

fn bind_read_only(source: &Path, at: &Path) -> Result<()> {
    let bind = || -> Result<()> {
        if source.is_dir() {
            fs::create_dir_all(at)?;
        } else if !at.exists() {
            at.parent().map_or(Ok(()), fs::create_dir_all)?;
            File::create(at)?;
        }
        mount::mount_bind_recursive(source, at)?;
        mounts_below(at).iter().map(PathBuf::as_path).chain([at]).try_for_each(make_read_only)
    };
    bind().with_context(|| format!("cannot show {}", at.display()))
}

/// A recursive bind mount includes the mounts below a folder, and each must be made read-only by itself.
fn mounts_below(folder: &Path) -> Vec<PathBuf> {
    let table = fs::read_to_string(on_host(Path::new("/proc/self/mountinfo"))).unwrap_or_default();
    let points = table.lines().filter_map(|line| line.split(' ').nth(4)).map(|point| point.replace("\\040", " "));
    points.map(PathBuf::from).filter(|point| point.starts_with(folder) && point != folder && point.exists()).collect()
}

fn make_read_only(mount_point: &Path) -> Result<()> {
    // The kernel refuses to drop a restriction that the mount had outside the namespace.
    let had = rustix::fs::statvfs(mount_point)?.f_flag;
    let mut flags = MountFlags::BIND | MountFlags::RDONLY | MountFlags::NOSUID;
    flags.set(MountFlags::NODEV, had.contains(StatVfsMountFlags::NODEV));
    flags.set(MountFlags::NOEXEC, had.contains(StatVfsMountFlags::NOEXEC));
    Ok(mount::mount_remount(mount_point, flags, "")?)
}
