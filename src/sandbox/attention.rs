//! Looks for the moments at which a run waits: for the grader to answer it, or for a client to be started or judged.

use std::io::Write;
use std::os::fd::AsFd;
use std::time::{Duration, Instant};

use anyhow::Result;
use rustix::process::Pid;

use super::feed::Feed;
use super::platform;
use super::process_tree::ProcessTree;
use super::sample::Stillness;
use super::wall_clock::TICK;
use super::wire::{self, Order, Tag, Wait};

/// A run is looked at this soon after it has been heard from, and then ever less often.
const FIRST_GAP: Duration = Duration::from_micros(20);
/// A run that has used this much CPU time, or a quarter of its limit, since it was last answered is taken to spin.
const LONGEST_SPIN: Duration = Duration::from_millis(500);

pub struct Attention {
    pub next_look: Instant,
    gap: Duration,
    spin: Duration,
    /// The CPU time of the run when it was last answered.
    pub answered_at: Duration,
    /// The last that the grader was told, and how much had been printed by then.
    told: Option<(Wait, u64)>,
    leader: Pid,
    owner: Option<u32>,
}

impl Attention {
    pub fn new(order: &Order, leader: Pid, owner: Option<u32>) -> Self {
        let (spin, gap) = (LONGEST_SPIN.min(order.limits.cpu / 4), TICK / 10);
        Self { next_look: Instant::now() + gap, gap, spin, answered_at: Duration::ZERO, told: None, leader, owner }
    }

    pub fn look_soon(&mut self) {
        (self.gap, self.next_look) = (FIRST_GAP, Instant::now() + FIRST_GAP);
    }

    /// It is `None` while the run is at work, and has not been so for long.
    pub fn look(&mut self, tree: &mut ProcessTree, feed: Option<&Feed>) -> Option<Stillness> {
        let input = feed.filter(|feed| feed.is_drained()).map(|feed| feed.far.as_fd());
        let (suspended, has_spun) = (tree.wake_continued(), tree.cpu() >= self.answered_at + self.spin);
        let stillness = platform::stillness(self.leader, input, self.owner, has_spun);
        self.gap = TICK.min(self.gap * 2);
        self.next_look = Instant::now() + self.gap;
        stillness.filter(|_| tree.wake_continued() == suspended)
    }

    /// Whether some thread waits for input that the grader has yet to give.
    pub fn is_kept_waiting(&self, feed: &Feed) -> bool {
        feed.is_drained()
            && platform::stillness(self.leader, Some(feed.far.as_fd()), self.owner, true)
                .is_some_and(|stillness| stillness.reads)
    }

    pub fn tell(&mut self, stillness: Stillness, feed: &Feed, printed: u64, replies: &mut impl Write) -> Result<()> {
        let wait = Wait { stillness, actions: feed.actions, shows_typing: feed.shows_typing() };
        if self.told.replace((wait, printed)) != Some((wait, printed)) {
            wire::send(replies, Tag::Waits, &postcard::to_stdvec(&wait)?)?;
        }
        Ok(())
    }
}
