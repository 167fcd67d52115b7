//! Joins the input and output of two runs, a program's and its judge's, each of which has a helper of its own.
//!
//! The judge is told of the end of the output only once it waits for more. So whether it gave up before that end does
//! not depend on which of the two had a core.

use std::sync::mpsc;

use anyhow::{Context, Result};

use super::execution::{Ending, Execution, Stall};
use super::wire::{Action, Wait};
use super::worker::{Event, Remote, Worker};
use crate::model::talk::Piece;

const PROGRAM: usize = 0;
const JUDGE: usize = 1;
/// Of a longer exchange, only the end is kept.
const MOST_PIECES: usize = 200;
const LONGEST_PIECE: usize = 4 << 10;
/// A helper holds what its run has not read. After this much it may have grown, and serves no further order.
const MOST_HELD: usize = 1 << 20;

enum News {
    Output(Vec<u8>),
    Waits(Wait),
    Ended(Box<Result<Execution>>),
}

struct Side {
    remote: Remote,
    wait: Option<Wait>,
    run: Option<Result<Execution>>,
    received: usize,
    is_closed: bool,
}

impl Side {
    fn wait(&self) -> Option<Wait> {
        self.wait.filter(|wait| self.run.is_none() && self.remote.is_current(*wait))
    }

    fn reads(&self) -> bool {
        self.wait().is_some_and(|Wait { stillness, .. }| stillness.is_quiet && stillness.reads)
    }

    fn close(&mut self) {
        if !std::mem::replace(&mut self.is_closed, true) {
            self.remote.act(Action::Close);
        }
    }
}

struct Relay {
    sides: [Side; 2],
    accepts: i32,
    exchange: Vec<Piece>,
    stall: Option<Stall>,
    was_rejected_first: bool,
}

/// `accepts` is the exit code after which the program may go on by itself.
pub fn converse(program: &mut Worker, judge: &mut Worker, accepts: i32) -> Result<Execution> {
    let side = |worker: &Worker| {
        worker.remote().map(|remote| Side { remote, wait: None, run: None, received: 0, is_closed: false })
    };
    let sides = [side(program)?, side(judge)?];
    let mut relay = Relay { sides, accepts, exchange: Vec::new(), stall: None, was_rejected_first: false };
    std::thread::scope(|scope| {
        // Each helper is always read, so neither is held up while the other is written to.
        let (sender, receiver) = mpsc::channel();
        for (from, worker, sender) in [(PROGRAM, &mut *program, sender.clone()), (JUDGE, &mut *judge, sender)] {
            scope.spawn(move || {
                let run = worker.receive(&mut |event| {
                    let news = match event {
                        Event::Output(bytes) => News::Output(bytes.into()),
                        Event::Waits(wait) => News::Waits(wait),
                    };
                    sender.send((from, news)).ok().context("the relay has gone")
                });
                let _ = sender.send((from, News::Ended(Box::new(run))));
            });
        }
        receiver.into_iter().for_each(|(from, news)| relay.handle(from, news));
    });
    let Relay { sides, exchange, stall, was_rejected_first, .. } = relay;
    program.is_spent |= sides[PROGRAM].received > MOST_HELD;
    judge.is_spent |= sides[JUDGE].received > MOST_HELD;
    let [run, judge] = sides.map(|side| side.run.context("a run was lost")?);
    let run = if was_rejected_first || stall.is_some() { run?.dismissed() } else { run? };
    Ok(Execution { screen: exchange, stall, judge: Some(Box::new(judge?)), ..run })
}

impl Relay {
    fn handle(&mut self, from: usize, news: News) {
        match news {
            News::Output(bytes) => self.pass_on(from, bytes),
            News::Waits(wait) => self.sides[from].wait = Some(wait),
            News::Ended(run) => {
                let is_content =
                    (*run).as_ref().is_ok_and(|run| from == PROGRAM || run.ending == Ending::Exited(self.accepts));
                self.was_rejected_first |= !is_content && !self.sides[from].is_closed;
                self.sides[from].run = Some(*run);
                if !is_content && self.stall.is_none() {
                    self.sides[1 - from].remote.act(Action::Stop);
                }
            }
        }
        let [program, judge] = &mut self.sides;
        if program.reads() && judge.reads() && self.stall.is_none() {
            self.stall = Some(Stall::Deadlock { late_output: Vec::new() });
            judge.remote.act(Action::Stop);
            // A program that ends now writes out what it had kept in a buffer.
            program.close();
        } else if self.stall.is_some() && program.wait().is_some() {
            program.remote.act(Action::Stop);
        } else if judge.run.is_some() {
            program.close();
        } else if program.run.is_some() && judge.wait().is_some() {
            judge.close();
        }
    }

    fn pass_on(&mut self, from: usize, bytes: Vec<u8>) {
        self.sides[from].wait = None;
        if let Some(Stall::Deadlock { late_output }) = &mut self.stall {
            if from == PROGRAM && late_output.is_empty() {
                *late_output = bytes;
                self.sides[PROGRAM].remote.act(Action::Stop);
            }
            return;
        }
        let (text, typed) = (String::from_utf8_lossy(&bytes[..bytes.len().min(LONGEST_PIECE)]), from == JUDGE);
        match self.exchange.last_mut().filter(|last| last.typed == typed) {
            Some(last) => last.text.extend((last.text.len() < LONGEST_PIECE).then_some(text)),
            None => self.exchange.push(Piece { text: text.into_owned(), typed }),
        }
        if self.exchange.len() > 2 * MOST_PIECES {
            self.exchange.drain(..MOST_PIECES);
        }
        let other = &mut self.sides[1 - from];
        if other.run.is_none() {
            other.received += bytes.len();
            other.remote.act(Action::Write(bytes));
        }
    }
}
