//! Waits for a run: drains its pipes, passes on the grader's answers, and ends its processes.

use std::io::{self, PipeReader, Write};
use std::os::fd::{AsFd, IntoRawFd};
use std::sync::atomic::{AtomicI32, Ordering};
use std::time::{Duration, Instant};

use anyhow::{Context, Result};
use rustix::event::{PollFd, PollFlags, poll};

use super::execution::{BackgroundFault, Ending, Execution, Limit};
use super::folder::Folder;
use super::platform;
use super::process_tree::ProcessTree;
use super::request::{Afterwards, Network};
use super::spawn::{Running, Spawner, read_some};
use super::streams::Streams;
use super::wall_clock::TICK;
use super::watched_run::WatchedRun;
use super::wire::{self, Action, Channel, Order};

/// Waking a reader is charged to the writer. Letting output gather keeps a program that flushes every line as fast as
/// it would be with a file, and lets a short run end without waking us at all.
const FIRST_REST: Duration = Duration::from_millis(5);
const REST: Duration = Duration::from_millis(1);
const SMALL_READ: usize = 16 << 10;

static CHILD_ENDED: AtomicI32 = AtomicI32::new(-1);

extern "C" fn on_child_ended(_signal: i32) {
    // SAFETY: `write` is safe in a signal handler, and the descriptor stays open for the life of the process.
    unsafe { libc::write(CHILD_ENDED.load(Ordering::Relaxed), [0u8].as_ptr().cast(), 1) };
}

pub struct Watcher {
    child_ended: PipeReader,
    buffer: Vec<u8>,
    cores: u32,
    /// The run in the background, and what it has printed.
    background: Option<(Running, Streams)>,
    /// Its processes, between the runs that it serves.
    tree: Option<ProcessTree>,
}

/// Why the waiting came to an end.
#[derive(Clone, Copy, PartialEq)]
enum Stop {
    Done,
    Dismissed,
    Broke(Limit),
}

impl Watcher {
    pub fn new(cores: u32) -> Result<Self> {
        let (child_ended, writer) = io::pipe()?;
        rustix::io::ioctl_fionbio(&child_ended, true)?;
        rustix::io::ioctl_fionbio(&writer, true)?;
        CHILD_ENDED.store(writer.into_raw_fd(), Ordering::Relaxed);
        // SAFETY: the handler only makes one call that is safe there.
        unsafe { libc::signal(libc::SIGCHLD, on_child_ended as *const () as libc::sighandler_t) };
        Ok(Self { child_ended, buffer: vec![0; 64 << 10], cores, background: None, tree: None })
    }

    /// Returns only when every process has ended that is not to stay in the background, even on an error.
    pub fn watch(
        &mut self,
        running: Running,
        order: &Order,
        folder: &Folder,
        spawner: &Spawner,
        channel: &mut Channel,
    ) -> Result<Execution> {
        let tree =
            self.tree.take().map_or_else(|| ProcessTree::new(&running, order), |tree| tree.joined_by(&running, order));
        let mut run = WatchedRun::new(running, tree, order, folder, self.cores);
        let stop = self.wait_for_end(&mut run, channel);
        run.clock.note_gap(run.last_look.elapsed());
        run.tree.close_account();
        let (end, failure) = (run.tree.ending, run.tree.background_failure());
        let fault = self.background_fault(&run, *stop.as_ref().unwrap_or(&Stop::Done));
        let stays = order.afterwards == Afterwards::StayInBackground;
        let serves_more = order.afterwards == Afterwards::KeepBackground && self.background.is_some();
        let keeps_background = stop.is_ok() && fault.is_none() && (stays || serves_more);
        match (keeps_background, stays) {
            (true, true) => {}
            (true, false) => run.tree.end_group()?,
            (false, _) => run.tree.end_all()?,
        }
        let stop = stop?;
        let stopped_for = if let Stop::Broke(limit) = stop { Some(limit) } else { None };
        // What is left in the background could go on writing, so only as much is read as the pipes hold.
        for _ in 0..if keeps_background { 32 } else { usize::MAX } {
            if run.streams.drain(&run.running, order, &mut self.buffer, &mut channel.replies)? == 0 {
                break;
            }
        }
        // A lap that ended while the run was being stopped must not pass the blame on to the next.
        if stopped_for.is_none() {
            run.end_laps();
        }
        let (end, exec_error) = (failure.or(end).unwrap_or_default(), spawner.exec_error(order, &mut self.buffer)?);
        let execution = run.execution(end, stopped_for, exec_error);
        let WatchedRun { running, tree, mut streams, .. } = run;
        if keeps_background {
            self.tree = Some(tree);
            self.background.get_or_insert_with(|| (running, std::mem::take(&mut streams)));
        } else if let Some((running, mut own)) = self.background.take().filter(|_| fault.is_some()) {
            while own.drain_background(&running, &mut self.buffer)? > 0 {}
            streams = own;
        }
        let (stderr, was_dismissed) = (streams.into_ends_of_stderr(), stop == Stop::Dismissed);
        Ok(Execution { stderr, was_dismissed, background_fault: fault, ..execution })
    }

    fn background_fault(&self, WatchedRun { order, tree, .. }: &WatchedRun<'_>, stop: Stop) -> Option<BackgroundFault> {
        if order.afterwards == Afterwards::StayInBackground {
            let is_well = stop == Stop::Done && tree.ending.unwrap_or_default() == Ending::Exited(0) && is_ready(order);
            return (!is_well).then_some(BackgroundFault::AtStart);
        }
        let is_shared_limit = matches!(stop, Stop::Broke(Limit::Cpu | Limit::Memory | Limit::Processes));
        let has_failed = tree.background_failure().is_some() || is_shared_limit && self.background.is_some();
        has_failed.then_some(BackgroundFault::Later)
    }

    /// A run is done when its first process ends. One that is to stay is done when it is ready. Beside one that stays,
    /// a run is done only when that has come to rest again, so that a crash just after a reply is never missed.
    fn wait_for_end(&mut self, run: &mut WatchedRun<'_>, channel: &mut Channel) -> Result<Stop> {
        let (stays, talks) = (run.order.afterwards == Afterwards::StayInBackground, run.running.feed.is_some());
        let (mut next_look, mut rest_until) = (run.last_look + TICK, run.last_look + FIRST_REST);
        let mut stillness = None;
        loop {
            let (now, had_ended) = (Instant::now(), run.tree.ending.is_some());
            let (is_resting, is_attended) = (now < rest_until && !talks, stays || talks || had_ended);
            let times =
                [Some(next_look), is_resting.then_some(rest_until), is_attended.then_some(run.attention.next_look)];
            // A run that was found still is so only if nothing of it has come in meanwhile.
            let until = times.into_iter().flatten().min().filter(|_| stillness.is_none()).unwrap_or(now);
            let [has_action, child_ended, has_output, has_chatter, has_room] =
                self.poll(run, channel, is_resting && stillness.is_none(), until.saturating_duration_since(now))?;
            if let Some(stillness) = stillness.take().filter(|_| !(has_action || child_ended || has_output)) {
                match &run.running.feed {
                    Some(feed) if !had_ended => {
                        run.attention.tell(stillness, feed, run.streams.stdout_size, &mut channel.replies)?
                    }
                    _ if has_chatter && stillness.is_quiet => {}
                    _ if !stays || is_ready(run.order) || run.tree.is_empty => {
                        run.tree.measure(&run.order.limits);
                        return Ok(Stop::Done);
                    }
                    _ => {}
                }
            }
            if has_action {
                let mut frame = Vec::new();
                wire::receive(&mut channel.requests, &mut frame)?.context("the grader has gone")?;
                match (postcard::from_bytes(&frame)?, &mut run.running.feed) {
                    (Action::Stop, _) | (_, None) => return Ok(Stop::Dismissed),
                    (action, Some(feed)) => feed.take(action, &mut channel.replies)?,
                }
                run.attention.answered_at = run.tree.cpu();
            }
            if child_ended {
                read_some(&self.child_ended, &mut self.buffer)?;
                run.tree.reap();
                let goes_on = |ending| if stays { ending == Ending::Exited(0) } else { self.background.is_some() };
                if run.tree.background_failure().is_some() || !run.tree.ending.is_none_or(goes_on) {
                    return Ok(Stop::Done);
                } else if !had_ended && run.tree.ending.is_some() {
                    run.attention.answered_at = run.tree.cpu();
                }
            }
            if has_output
                && run.streams.drain(&run.running, run.order, &mut self.buffer, &mut channel.replies)? < SMALL_READ
            {
                rest_until = Instant::now() + REST;
            }
            if let Some((running, streams)) = self.background.as_mut().filter(|_| has_chatter) {
                streams.drain_background(running, &mut self.buffer)?;
            }
            if let Some(feed) = run.running.feed.as_mut() {
                has_room.then(|| feed.write()).transpose()?;
                channel.replies.flush()?;
            }
            if !run.streams.marked.is_empty() {
                run.tree.measure(&run.order.limits);
                run.end_laps();
            }
            if run.streams.judged_size(run.order) > run.order.limits.output.as_u64() {
                return Ok(Stop::Broke(Limit::Output));
            }
            if let Some(overslept) = Instant::now().checked_duration_since(next_look) {
                if let Some(limit) = run.look(overslept) {
                    return Ok(Stop::Broke(limit));
                }
                // A project's limits are wide and its process trees large, so it is looked at less often.
                next_look = Instant::now() + TICK * if run.order.base.is_some() { 5 } else { 1 };
            }
            if is_attended && Instant::now() >= run.attention.next_look {
                stillness = run.attention.look(&mut run.tree, run.running.feed.as_ref());
            } else if has_action || child_ended || has_output {
                run.attention.look_soon();
            }
        }
    }

    /// Whether there is an action of the grader's, an ended child, output of the run, output of the one in the
    /// background, and room for more input.
    fn poll(&self, run: &WatchedRun<'_>, channel: &Channel, is_resting: bool, time: Duration) -> Result<[bool; 5]> {
        let Running { stdout, stderr, feed, .. } = &run.running;
        let sources = [
            (0, Some(channel.requests.get_ref().as_fd())),
            (1, Some(self.child_ended.as_fd())),
            (2, (!is_resting).then(|| stdout.as_fd())),
            (2, (!is_resting).then(|| stderr.as_fd())),
            (3, self.background.as_ref().map(|(running, _)| running.stderr.as_fd())),
            (4, feed.as_ref().and_then(|feed| feed.blocked_end())),
        ];
        let polled = |(place, source): (usize, Option<_>)| {
            Some((place, PollFd::from_borrowed_fd(source?, if place == 4 { PollFlags::OUT } else { PollFlags::IN })))
        };
        let (places, mut sources): (Vec<usize>, Vec<PollFd<'_>>) = sources.into_iter().filter_map(polled).unzip();
        let mut found = [!channel.requests.buffer().is_empty(), false, false, false, false];
        match poll(&mut sources, Some(&if found[0] { Duration::ZERO } else { time }.try_into()?)) {
            Ok(_) => places.into_iter().zip(sources).for_each(|(place, one)| found[place] |= !one.revents().is_empty()),
            // Only the end of a child interrupts us.
            Err(rustix::io::Errno::INTR) => found[1] = true,
            Err(error) => return Err(error.into()),
        }
        Ok(found)
    }
}

fn is_ready(order: &Order) -> bool {
    order.network != Network::Loopback || platform::is_listening()
}
