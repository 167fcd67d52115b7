//! Runs the grader at a chosen level, as root or as an ordinary user, in a place that is laid out for it.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::Command;

use crate::support::{GRADER, Place, can_run};

/// An id that owns nothing on the machine.
const ORDINARY_ID: u32 = 54_321;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum User {
    Root,
    Ordinary,
}

#[derive(Clone, Copy, Debug)]
pub struct Setting {
    /// `old-landlock` is level 2 as on a kernel that cannot scope signals.
    pub level: &'static str,
    pub user: User,
}

/// One test for each level and each user who can have it.
macro_rules! at_every_level {
    ($test:ident) => {
        mod $test {
            crate::slow::levels::at_every_level!(@each $test:
                namespaces_as_root "namespaces" Root, namespaces_as_a_user "namespaces" Ordinary,
                landlock_as_root "landlock" Root, landlock_as_a_user "landlock" Ordinary,
                old_landlock_as_a_user "old-landlock" Ordinary, users_as_root "users" Root,
                limits_as_root "limits" Root, limits_as_a_user "limits" Ordinary);
        }
    };
    (@each $test:ident: $($name:ident $level:literal $user:ident),*) => {$(
        #[test]
        fn $name() {
            let setting = crate::slow::levels::Setting { level: $level, user: crate::slow::levels::User::$user };
            if setting.is_possible() {
                super::$test(setting);
            }
        }
    )*};
}
pub(crate) use at_every_level;

pub fn is_root() -> bool {
    rustix::process::geteuid().is_root()
}

pub fn set_mode(path: impl AsRef<Path>, mode: u32) {
    fs::set_permissions(path, Permissions::from_mode(mode)).unwrap();
}

impl Setting {
    pub fn is_possible(self) -> bool {
        let doctor = || Place::new().grader(&["check", "gold-miner", "--case", "sample", "--sandbox", self.name()]);
        let is_offered = ["users", "limits"].contains(&self.level) || !doctor().stderr.contains("cannot start");
        can_run(self.user == User::Ordinary || is_root(), "root") && can_run(is_offered, self.level)
    }

    pub fn name(self) -> &'static str {
        self.level.trim_start_matches("old-")
    }

    pub fn confines(self) -> bool {
        self.level != "limits"
    }

    /// Makes the user a process of this setting's.
    pub fn adopt(self, command: &mut Command) {
        if self.user == User::Ordinary && is_root() {
            command.uid(ORDINARY_ID).gid(ORDINARY_ID);
        }
    }

    /// Gives the place to the user, with a copy of the executable, a home and a temporary folder of its own.
    pub fn command(self, place: &Place, arguments: &[&str]) -> Command {
        let [executable, home, temporary] = ["grader", "home", "tmp"].map(|name| place.root().join(name));
        if !executable.exists() {
            // Through `cp`, since a file that this process has open for writing could not be executed while a test forks.
            assert!(Command::new("cp").arg(GRADER).arg(&executable).status().unwrap().success());
        }
        for folder in [&home, &temporary] {
            fs::create_dir_all(folder).unwrap();
        }
        for (path, mode) in [
            (place.root(), 0o755),
            (&place.path(""), 0o700),
            (&executable, 0o700),
            (&home, 0o700),
            (&temporary, 0o1777),
        ] {
            set_mode(path, mode);
        }
        if self.user == User::Ordinary && is_root() {
            for entry in walkdir::WalkDir::new(place.root()) {
                std::os::unix::fs::lchown(entry.unwrap().path(), Some(ORDINARY_ID), Some(ORDINARY_ID)).unwrap();
            }
        }
        let mut command = place.program(executable);
        command.args(arguments).env("HOME", home).env("TMPDIR", temporary).env("PATH", "/usr/local/bin:/usr/bin:/bin");
        if self.confines() {
            command.args(["--sandbox", self.name()]);
        } else {
            command.arg("--no-sandbox");
        }
        if self.level == "old-landlock" {
            command.env("GRADER_TEST_OLD_LANDLOCK", "1");
        }
        self.adopt(&mut command);
        command
    }
}

/// Processes that have `marker` in their command line. It only reads, and ends none.
pub fn processes_with(marker: &str) -> Vec<PathBuf> {
    let all = fs::read_dir("/proc").unwrap().flatten().map(|entry| entry.path());
    all.filter(|process| {
        fs::read(process.join("cmdline")).is_ok_and(|line| String::from_utf8_lossy(&line).contains(marker))
    })
    .collect()
}

/// A word that no other test's processes have.
pub fn marker(place: &Place) -> String {
    format!("mark-{}", place.root().file_name().unwrap().display())
}
