//! Types on a run's terminal, each time that the helper says that the run waits.
//!
//! Patterns are tried only when the run waits or has ended, so it does not matter in what pieces its output came.

use anyhow::Result;

use super::execution::{Ending, Execution, Stall};
use super::screen::Screen;
use super::wire::{Action, Wait};
use super::worker::{Event, Remote, Worker};
use crate::model::talk::{Key, Piece, Turn};
use crate::text::pattern::Pattern;

/// A program may read on after the end of its input, as it can of a file. One that does so this often never stops.
const MOST_ENDS_OF_INPUT: u32 = 16;
/// So much output is waited for, after a failure, to see whether the program had kept it back.
const MOST_LATE_OUTPUT: usize = 8 << 10;
/// How much of the end of the screen stands in for standard error.
const ERRORS_KEPT: usize = 10 << 10;

/// What is done with a program that waits for input after the last turn.
#[derive(Clone, Copy, PartialEq)]
pub enum Finish {
    /// The end of input is typed. The program need not have taken all the turns either.
    EndInput,
    Dismiss,
    Fail,
}

struct Typist<'a> {
    turns: &'a [Turn],
    finish: Finish,
    remote: Remote,
    screen: Screen,
    /// The first turn since something was last typed.
    next: usize,
    ends_of_input: u32,
    /// The screen at the moment when the program waited in place of printing what was expected, and that turn.
    stuck: Option<(Vec<Piece>, usize)>,
    late_output: usize,
    still_waits: bool,
}

pub fn converse(worker: &mut Worker, turns: &[Turn], finish: Finish) -> Result<Execution> {
    let mut typist = Typist {
        turns,
        finish,
        remote: worker.remote()?,
        screen: Screen::default(),
        next: 0,
        ends_of_input: 0,
        stuck: None,
        late_output: 0,
        still_waits: false,
    };
    let run = worker.receive(&mut |event| typist.handle(event))?;
    let reached = typist.first_open_turn()?;
    // A program that fails at the end of its input prints an error, which it had not kept back.
    let (mut screen, stall) = match typist.stuck {
        Some((screen, turn)) => {
            (screen, Some(Stall::Waits { turn, came_late: reached > turn && run.ending == Ending::Exited(0) }))
        }
        None if typist.still_waits => (typist.screen.pieces(), Some(Stall::NeverEnds)),
        None => {
            let is_early = reached < turns.len() && finish != Finish::EndInput;
            (typist.screen.pieces(), is_early.then_some(Stall::Ended { turn: reached }))
        }
    };
    for piece in screen.iter_mut().filter(|piece| !piece.typed) {
        piece.text = String::from_utf8_lossy(&worker.without_paths(piece.text.as_bytes())).into_owned();
    }
    let stdout: Vec<u8> = screen.iter().flat_map(|piece| piece.text.bytes()).collect();
    let last = screen.last().filter(|piece| !piece.typed).map_or(&[][..], |piece| piece.text.as_bytes());
    let stderr = last[last.len().saturating_sub(ERRORS_KEPT)..].to_vec();
    let run = if matches!(stall, Some(Stall::Waits { .. })) { run.dismissed() } else { run };
    Ok(Execution { stdout, stderr, screen, stall, ..run })
}

impl Typist<'_> {
    fn handle(&mut self, event: Event<'_>) -> Result<()> {
        match event {
            Event::Output(bytes) => {
                self.screen.add(bytes);
                self.late_output += self.stuck.as_ref().map_or(0, |_| bytes.len());
                if self.late_output > MOST_LATE_OUTPUT {
                    self.remote.act(Action::Stop);
                }
            }
            Event::Waits(wait) if !self.remote.is_current(wait) => {}
            Event::Waits(_) if self.stuck.is_some() => self.remote.act(Action::Stop),
            Event::Waits(wait) => self.take_turn(wait)?,
        }
        Ok(())
    }

    /// The first turn that is not an expectation which the screen meets.
    fn first_open_turn(&self) -> Result<usize> {
        let (news, mut turn, mut from) = (self.screen.news(), self.next, 0);
        while let Some(Turn::Expect(pattern)) = self.turns.get(turn)
            && let Some(end) = Pattern::for_output(pattern, false)?.end_of_match(&news.as_bytes()[from..])?
        {
            (turn, from) = (turn + 1, from + end);
        }
        Ok(turn)
    }

    fn take_turn(&mut self, Wait { stillness, shows_typing, .. }: Wait) -> Result<()> {
        let turn = self.first_open_turn()?;
        let (echo, action) = match (self.turns.get(turn), self.finish) {
            (Some(Turn::Send(line)), _) if stillness.reads => {
                (format!("{line}\n"), Action::Write(format!("{line}\r").into()))
            }
            (Some(Turn::Key(key)), _) => (format!("^{}", key.letter()), Action::Press(*key)),
            // While some thread is at work, the program may yet print more.
            _ if !(stillness.reads && stillness.is_quiet) => return Ok(()),
            (Some(_), _) => {
                self.stuck = Some((self.screen.pieces(), turn));
                self.remote.act(Action::Press(Key::CtrlD));
                return Ok(());
            }
            (None, Finish::EndInput) if self.ends_of_input < MOST_ENDS_OF_INPUT => {
                self.ends_of_input += 1;
                self.remote.act(Action::Press(Key::CtrlD));
                return Ok(());
            }
            (None, finish) => {
                self.still_waits = finish != Finish::Dismiss;
                self.remote.act(Action::Stop);
                return Ok(());
            }
        };
        self.screen.note_typing(shows_typing.then_some(echo));
        self.next = turn + 1;
        self.remote.act(action);
        Ok(())
    }
}
