//! Explains a dialogue, an exchange with an interactor or a background that came to nothing.

use bstr::ByteSlice;

use super::evidence::{Evidence, ending_of};
use crate::model::judgement::{Failure, Verdict};
use crate::model::step::Network;
use crate::model::talk::{Piece, Turn};
use crate::sandbox::{BackgroundFault, Ending, Limit, Stall};
use crate::text::escape::{excerpt, one_line, printable};

/// Of a longer screen, only the end is shown.
const MOST_LINES: usize = 40;
const LONGEST_LINE: usize = 200;
const HOW_TO_FLUSH: &str = "Flush it before each read: fflush(stdout), std::flush, flush=True or System.out.flush().";

impl Stall {
    pub(super) fn verdict(&self) -> Verdict {
        if matches!(self, Self::Deadlock { .. }) { Verdict::TimeLimit } else { Verdict::WrongOutput }
    }
}

impl Evidence<'_> {
    /// The place of a turn in the dialogue, and what the program failed to do there.
    fn turn_missed(&self, turn: usize) -> (String, String) {
        let (turns, quoted) =
            (self.step.run.input.turns(), |text: &str| one_line(excerpt(text.replace('\n', "\\n").as_bytes(), 200)));
        let missed = match turns.get(turn) {
            Some(Turn::Send(line)) => format!("before \"{}\" could be typed", quoted(line)),
            Some(Turn::Expect(pattern)) => format!("without printing a match for '{}'", quoted(pattern)),
            Some(Turn::Key(key)) => format!("before Ctrl-{} could be pressed", key.letter()),
            None => String::new(),
        };
        (format!("step {} of {}", turn + 1, turns.len()), missed)
    }

    pub(super) fn explain_stall(&self, stall: &Stall) -> Failure {
        let at = |turn: usize, event: &str| {
            let (step, missed) = self.turn_missed(turn);
            format!("at {step}, the program {event} {missed}")
        };
        let (summary, hint) = match stall {
            Stall::Ended { turn } => (at(*turn, "ended"), None),
            Stall::Waits { turn, came_late } => (
                at(*turn, "waited for input"),
                came_late.then(|| {
                    format!(
                        "What was expected came only after the end of input. If it was printed earlier, that output \
                         was never flushed. {HOW_TO_FLUSH}"
                    )
                }),
            ),
            Stall::NeverEnds if self.step.run.input.turns().is_empty() => (
                "the program went on waiting after the end of its input".into(),
                Some("A program must stop reading when a read says that the input has ended.".into()),
            ),
            Stall::NeverEnds => {
                ("the program still waited for input after the last step, and should have ended".into(), None)
            }
            Stall::Deadlock { late_output } => (
                "the program waited for the judge to write, while the judge waited for the program to write".into(),
                Some(
                    match one_line(excerpt(late_output.trim_ascii().lines().next().unwrap_or_default(), 60)).as_str() {
                        "" => "The program read when it was its turn to write.".into(),
                        late => format!(
                            "\"{late}\" came only once its input was closed. If it was printed earlier, that output was \
                         never flushed. {HOW_TO_FLUSH}"
                        ),
                    },
                ),
            ),
        };
        Failure {
            hints: Vec::from_iter(hint),
            ..Failure::new(stall.verdict(), format!("{}: {summary}", stall.verdict()))
        }
    }

    /// Adds where in the dialogue a crash or a limit came, or that it was the background's.
    pub(super) fn place_ending(&self, mut failure: Failure) -> Failure {
        let (spec, ending) = (&self.step.run, ending_of(self.run));
        let line = spec.background.as_ref().map(|background| one_line(&background.line)).unwrap_or_default();
        let never_listened =
            spec.network == Network::Loopback && matches!(ending, Ending::Exited(0) | Ending::OverLimit(Limit::Wall));
        match (self.run.background_fault, &self.run.stall) {
            (Some(BackgroundFault::AtStart), _) if never_listened => {
                let summary = format!("{}: `{line}` never listened for a connection", failure.verdicts.exact);
                return Failure { summary, hints: Vec::new(), cause: None, ..failure };
            }
            (Some(BackgroundFault::AtStart), _) => failure.summary += &format!(", as `{line}` was starting"),
            (Some(BackgroundFault::Later), _) => {
                failure.summary += &format!(", which ended `{line}` in the background")
            }
            (None, Some(Stall::Ended { turn })) => failure.summary += &format!(", at {}", self.turn_missed(*turn).0),
            (None, _) => {}
        }
        failure
    }

    /// The end of the screen, as it is shown to people.
    pub(super) fn screen(&self) -> Vec<Piece> {
        let shortened = |line: &str| match line.trim_end_matches('\n').char_indices().nth(LONGEST_LINE) {
            Some((at, _)) => printable(&line[..at]) + if line.ends_with('\n') { "…\n" } else { "…" },
            // Spaces at the end of a line could not be seen, and may be why a pattern failed.
            None if let Some(text) = line.strip_suffix('\n') => {
                let kept = text.trim_end_matches(' ');
                printable(kept) + &"·".repeat(text.len() - kept.len()) + "\n"
            }
            None => printable(line),
        };
        let pieces = self.run.screen.iter().rev();
        let mut lines = pieces.flat_map(|piece| piece.text.split_inclusive('\n').rev().map(|line| (line, piece.typed)));
        let mut shown: Vec<Piece> =
            lines.by_ref().take(MOST_LINES).map(|(line, typed)| Piece { text: shortened(line), typed }).collect();
        shown.extend(lines.next().map(|_| Piece { text: "[earlier output is left out]\n".into(), typed: false }));
        shown.reverse();
        shown.dedup_by(|next, piece| (next.typed == piece.typed).then(|| piece.text += &next.text).is_some());
        shown
    }
}
