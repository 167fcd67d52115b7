//! What the grader and a helper say to each other: frames of a tag, a length and bytes.

use std::io::{BufReader, BufWriter, Read, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Result, bail};
use serde::{Deserialize, Serialize};

use super::level::Level;
use super::request::{Afterwards, Base, Collect, Laps, Limits, Network};
use super::sample::Stillness;
use super::view::View;
use crate::model::talk::Key;

/// The helper's ends of the two sockets.
pub struct Channel {
    pub requests: BufReader<UnixStream>,
    pub replies: BufWriter<UnixStream>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Tag {
    /// A [`Setup`] and its [`Ready`] first, and then an [`Order`] and its `Execution` for each run.
    Message,
    /// The helper failed, says why, and exits.
    Failure,
    /// The helper has made a user namespace, which only the grader can give its ids.
    MapIds,
    Stdout,
    Stderr,
    FileName,
    FileBytes,
    /// The helper says that the run waits, with a [`Wait`].
    Waits,
    /// The grader answers with an [`Action`]. One that comes after the end of its run is dropped.
    Action,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub struct Wait {
    pub stillness: Stillness,
    /// How many actions had been taken by then.
    pub actions: u64,
    pub shows_typing: bool,
}

#[derive(Serialize, Deserialize)]
pub enum Action {
    Write(Vec<u8>),
    Press(Key),
    /// Ends the input of a pipe.
    Close,
    /// Ends the run, through no fault of its own.
    Stop,
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Stdin {
    File,
    Pipe,
    Terminal,
}

/// Where a run stands among those that share a folder.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Place {
    pub is_first: bool,
    pub is_last: bool,
    /// The bytes and the number of the files that the runs before it were given.
    pub given: (u64, usize),
}

impl Place {
    pub const ONLY: Self = Self { is_first: true, is_last: true, given: (0, 0) };
}

#[derive(Serialize, Deserialize)]
pub struct Setup {
    pub level: Level,
    pub view: View,
    pub temporary_folder: PathBuf,
    pub cores: u32,
    pub room: Room,
}

/// What all the runs of one helper have in common, beside their toolchain.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Room {
    /// Every run is traced, so that its paths and signals can be changed on their way to the kernel.
    pub is_guided: bool,
    pub base: Option<Base>,
    pub network: Network,
    pub has_terminals: bool,
}

#[derive(Default, Serialize, Deserialize)]
pub struct Ready {
    pub folder: PathBuf,
    pub fixed_layout: bool,
    pub notices_denials: bool,
}

/// Names and sizes of files whose bytes follow.
pub type Listing = Vec<(String, u64)>;

/// A request as a helper gets it. It is followed by the raw bytes of `program`, of the layers, of `files`, and of standard input.
#[derive(Serialize, Deserialize)]
pub struct Order {
    pub command: Vec<String>,
    pub own_name: Option<String>,
    pub environment: Vec<String>,
    /// `None` keeps the program of the order before.
    pub program: Option<Listing>,
    pub base: Option<Base>,
    pub layers_size: u64,
    pub files: Listing,
    pub stdin: Stdin,
    pub stdin_size: u64,
    pub place: Place,
    pub afterwards: Afterwards,
    pub network: Network,
    pub limits: Limits,
    pub collect: Collect,
    pub judges_stdout: bool,
    pub judges_stderr: bool,
    pub launchers: Vec<(String, Vec<String>)>,
    pub is_sanitized: bool,
    /// The CPU time at which the run is ended.
    pub fatal_cpu: Duration,
    pub tracing: Tracing,
    pub laps: Option<Laps>,
}

/// What the helper may trace a run for, beside the launchers of a shell line.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Tracing {
    pub for_loops: bool,
    pub for_signals: bool,
}

pub fn send(to: &mut impl Write, tag: Tag, bytes: &[u8]) -> Result<()> {
    to.write_all(&[tag as u8])?;
    to.write_all(&u32::try_from(bytes.len())?.to_le_bytes())?;
    Ok(to.write_all(bytes)?)
}

pub fn send_message(to: &mut impl Write, message: &impl Serialize) -> Result<()> {
    send(to, Tag::Message, &postcard::to_stdvec(message)?)
}

/// Reads one frame into `bytes`. `None` when the other side has gone.
pub fn receive(from: &mut impl Read, bytes: &mut Vec<u8>) -> Result<Option<Tag>> {
    let mut head = [0; 5];
    if from.read_exact(&mut head).is_err() {
        return Ok(None);
    }
    let [tag, length @ ..] = head;
    bytes.resize(u32::from_le_bytes(length) as usize, 0);
    from.read_exact(bytes)?;
    let tags = [Tag::Message, Tag::Failure, Tag::MapIds, Tag::Stdout, Tag::Stderr, Tag::FileName, Tag::FileBytes];
    match tags.into_iter().chain([Tag::Waits, Tag::Action]).find(|known| *known as u8 == tag) {
        Some(Tag::Failure) => bail!("{}", String::from_utf8_lossy(bytes)),
        Some(tag) => Ok(Some(tag)),
        None => bail!("a message was garbled"),
    }
}
