//! Level 3: each helper runs its programs as a user of their own, and file permissions do the hiding.

use std::fs;
use std::os::linux::net::SocketAddrExt;
use std::os::unix::fs::MetadataExt;
use std::os::unix::net::{SocketAddr, UnixDatagram};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use rustix::fs::{Access, Mode};
use rustix::process::{Gid, Uid};
use rustix::thread::{set_thread_groups, set_thread_res_gid, set_thread_res_uid};
use walkdir::WalkDir;

use crate::sandbox::disk::remove_contents;
use crate::sandbox::wire::Setup;
use crate::text::escape::shell_word;

/// Above the ids that distributions give to people, and inside the 16 bits that containers map.
const IDS: std::ops::RangeInclusive<u32> = 60706..=61183;
const SHARED_FOLDERS: [&str; 5] = ["/tmp", "/var/tmp", "/dev/shm", "/run/lock", "/dev/mqueue"];

pub struct WorkerUser {
    pub id: u32,
    temporary_folder: PathBuf,
    /// A name that only one process can hold, and that the kernel frees when it ends.
    _claim: UnixDatagram,
}

impl WorkerUser {
    pub fn claim(setup: &Setup) -> Result<Self> {
        ensure!(rustix::process::geteuid().is_root(), "it needs root");
        set_thread_groups(&[]).context("cannot change groups")?;
        let accounts = ["/etc/passwd", "/etc/group"].map(|file| fs::read_to_string(file).unwrap_or_default()).concat();
        let claim = |id: u32| {
            let name = SocketAddr::from_abstract_name(format!("grader-user-{id}")).ok()?;
            Some((id, UnixDatagram::bind_addr(&name).ok()?))
        };
        let mut unused = IDS.filter(|id| !accounts.contains(&format!(":{id}:")));
        let (id, claim) = unused.find_map(claim).context("no user id is free; use fewer jobs")?;
        let user = Self { id, temporary_folder: setup.temporary_folder.clone(), _claim: claim };

        let mut exposed = Vec::new();
        for secret in &setup.view.secrets {
            if user.may(secret, Access::READ_OK)? || user.may(secret, Access::EXEC_OK)? {
                exposed.push(shell_word(&secret.to_string_lossy()).into_owned());
            }
        }
        ensure!(
            exposed.is_empty(),
            "students' programs could read what is secret. Run: chmod o-rwx {}",
            exposed.join(" ")
        );
        ensure!(
            user.may(&setup.temporary_folder, Access::EXEC_OK)?,
            "other users cannot enter {}; set TMPDIR to a folder that they can",
            setup.temporary_folder.display()
        );
        Ok(user)
    }

    /// Asks the kernel, which judges `access` by the real ids, so that access lists and parent folders count.
    fn may(&self, path: &Path, access: Access) -> Result<bool> {
        let set_real_ids = |id: u32| {
            set_thread_res_gid(Gid::from_raw(id), None, None)
                .and_then(|()| set_thread_res_uid(Uid::from_raw(id), None, None))
        };
        set_real_ids(self.id).context("cannot change user")?;
        let allowed = rustix::fs::access(path, access).is_ok();
        set_real_ids(0)?;
        Ok(allowed)
    }

    pub fn switch_to(&self) -> Result<()> {
        // What it writes in a shared folder is closed to the other workers, and seccomp keeps it so.
        rustix::process::umask(Mode::from_raw_mode(0o077));
        let (user, group) = (Uid::from_raw(self.id), Gid::from_raw(self.id));
        set_thread_res_gid(group, group, group)?;
        Ok(set_thread_res_uid(user, user, user)?)
    }

    /// Removes what this user left in the folders that everyone may write to.
    pub fn sweep(&self) -> Result<()> {
        let is_open_to_all = |metadata: &fs::Metadata| metadata.is_dir() && metadata.mode() & 0o003 == 0o003;
        let others = SHARED_FOLDERS.iter().map(Path::new).filter(|folder| *folder != self.temporary_folder);
        for folder in others.chain([self.temporary_folder.as_path()]) {
            let mut entries = WalkDir::new(folder).min_depth(1).into_iter();
            while let Some(entry) = entries.next() {
                let Some((metadata, entry)) =
                    entry.ok().and_then(|entry| Some((entry.path().symlink_metadata().ok()?, entry)))
                else {
                    continue;
                };
                let is_ours = metadata.uid() == self.id;
                if entry.file_type().is_dir() && (is_ours || !is_open_to_all(&metadata)) {
                    entries.skip_current_dir();
                }
                if is_ours && metadata.is_dir() {
                    remove_contents(entry.path()).and_then(|()| fs::remove_dir(entry.path()))?;
                } else if is_ours {
                    fs::remove_file(entry.path())?;
                }
            }
        }
        Ok(())
    }
}
