//! The helper's end of an input that the grader gives bit by bit: a pipe, or a terminal that is the run's own.

use std::collections::VecDeque;
use std::fs::File;
use std::io::{self, ErrorKind, Write};
use std::os::fd::{AsFd, AsRawFd, BorrowedFd, OwnedFd};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, Timespec, poll};
use rustix::fs::{Mode, OFlags};
use rustix::io::FdFlags;
use rustix::pty::{self, OpenptFlags};
use rustix::termios::{self, InputModes, LocalModes, OptionalActions, Winsize};

use super::wire::{self, Action, Tag};
use crate::model::talk::Key;

/// A line editor draws a line anew when it wraps, so the terminal is wider than what is typed on it.
const SIZE: Winsize = Winsize { ws_row: 24, ws_col: 1000, ws_xpixel: 0, ws_ypixel: 0 };

pub struct Feed {
    /// It is `None` once a pipe has been closed.
    near: Option<File>,
    /// The program's end.
    pub far: OwnedFd,
    pub is_terminal: bool,
    unwritten: VecDeque<u8>,
    is_closing: bool,
    /// How many of the grader's actions have been taken.
    pub actions: u64,
    pub pressed: Vec<Key>,
}

impl Feed {
    fn new(near: OwnedFd, far: OwnedFd, is_terminal: bool) -> Result<Self> {
        rustix::io::ioctl_fionbio(&near, true)?;
        let (near, unwritten) = (Some(near.into()), VecDeque::new());
        Ok(Self { near, far, is_terminal, unwritten, is_closing: false, actions: 0, pressed: Vec::new() })
    }

    pub fn pipe() -> Result<Self> {
        let (far, near) = io::pipe()?;
        Self::new(near.into(), far.into(), false)
    }

    pub fn terminal() -> Result<Self> {
        let open = || -> rustix::io::Result<(OwnedFd, OwnedFd)> {
            let near = pty::openpt(OpenptFlags::RDWR | OpenptFlags::NOCTTY)?;
            rustix::io::fcntl_setfd(&near, FdFlags::CLOEXEC)?;
            pty::grantpt(&near).and_then(|()| pty::unlockpt(&near))?;
            let flags = OFlags::RDWR | OFlags::NOCTTY | OFlags::CLOEXEC;
            let far = rustix::fs::open(pty::ptsname(&near, Vec::new())?, flags, Mode::empty())?;
            let mut modes = termios::tcgetattr(&far)?;
            modes.input_modes = (modes.input_modes | InputModes::IUTF8) - InputModes::IXON;
            termios::tcsetattr(&far, OptionalActions::Now, &modes)?;
            termios::tcsetwinsize(&far, SIZE).map(|()| (near, far))
        };
        let (near, far) = open().context("cannot open a terminal")?;
        Self::new(near, far, true)
    }

    /// Where a terminal's output is read.
    pub fn screen(&self) -> io::Result<Option<OwnedFd>> {
        self.near.as_ref().filter(|_| self.is_terminal).map(|near| near.as_fd().try_clone_to_owned()).transpose()
    }

    fn modes(&self) -> LocalModes {
        let modes = self.is_terminal.then(|| termios::tcgetattr(&self.far).ok()).flatten();
        modes.map_or(LocalModes::empty(), |modes| modes.local_modes)
    }

    /// Whether what is typed will appear on the screen. A program that takes keys one by one shows them itself.
    pub fn shows_typing(&self) -> bool {
        let modes = self.modes();
        modes.contains(LocalModes::ECHO) || !modes.contains(LocalModes::ICANON)
    }

    pub fn take(&mut self, action: Action, replies: &mut impl Write) -> Result<()> {
        self.actions += 1;
        match action {
            Action::Write(bytes) => self.unwritten.extend(bytes),
            Action::Press(key) => self.press(key, replies)?,
            Action::Close => self.is_closing = true,
            Action::Stop => {}
        }
        self.write()
    }

    /// The kernel would echo a key after it had sent the signal, in a race with what the program then prints.
    fn press(&mut self, key: Key, replies: &mut impl Write) -> Result<()> {
        let modes = self.modes();
        self.pressed.push(key);
        let Some(near) = self.near.as_ref().filter(|_| key != Key::CtrlD && modes.contains(LocalModes::ISIG)) else {
            self.unwritten.push_back(key.letter() as u8 - b'@');
            return Ok(());
        };
        if modes.contains(LocalModes::ECHO) {
            wire::send(replies, Tag::Stdout, &[b'^', key.letter() as u8])?;
        }
        let signal = if key == Key::CtrlC { libc::SIGINT } else { libc::SIGTSTP };
        // SAFETY: this request takes a number.
        let has_failed = unsafe { libc::ioctl(near.as_raw_fd(), libc::TIOCSIG as _, signal as libc::c_ulong) } != 0;
        if has_failed { Err(io::Error::last_os_error()).context("cannot press a key") } else { Ok(()) }
    }

    /// Writes as much as the program's end has room for.
    pub fn write(&mut self) -> Result<()> {
        while let Some(mut near) = self.near.as_ref().filter(|_| !self.unwritten.is_empty()) {
            match near.write(self.unwritten.as_slices().0) {
                Ok(size) => drop(self.unwritten.drain(..size)),
                Err(error) if error.kind() == ErrorKind::WouldBlock => return Ok(()),
                Err(error) => return Err(error.into()),
            }
        }
        self.near.take_if(|_| self.is_closing);
        Ok(())
    }

    /// The end to wait on, while there is more to write.
    pub fn blocked_end(&self) -> Option<BorrowedFd<'_>> {
        self.near.as_ref().filter(|_| !self.unwritten.is_empty()).map(File::as_fd)
    }

    /// Whether the program has taken all that it was given. A terminal passes input on later, unless it is polled.
    pub fn is_drained(&self) -> bool {
        let unread = poll(&mut [PollFd::new(&self.far, PollFlags::IN)], Some(&Timespec::default()));
        unread == Ok(0) && self.unwritten.is_empty()
    }
}
