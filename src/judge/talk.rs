//! Explains a dialogue, an exchange with an interactor or a background that came to nothing.

use super::evidence::{Evidence, ending_of};
use crate::model::judgement::{Failure, Verdict};
use crate::model::step::Network;
use crate::model::talk::Piece;
use crate::sandbox::{BackgroundFault, Ending, Limit, Stall};
use crate::text::escape::{excerpt, one_line, printable};

/// Of a longer screen, only the end is shown.
const MOST_LINES: usize = 30;
const MOST_LETTERS: usize = 2400;
const HOW_TO_FLUSH: &str = "Flush it before each read: fflush(stdout), std::flush, flush=True or System.out.flush().";

impl Stall {
    pub(super) fn verdict(&self) -> Verdict {
        if matches!(self, Self::Deadlock { .. }) { Verdict::TimeLimit } else { Verdict::WrongOutput }
    }
}

impl Evidence<'_> {
    fn turn_name(&self, turn: usize) -> String {
        let turns = self.step.run.input.turns();
        let words = turns.get(turn).map(|turn| one_line(excerpt(turn.to_string().as_bytes(), 200)));
        format!("step {} of {} ({})", turn + 1, turns.len(), words.unwrap_or_default())
    }

    pub(super) fn explain_stall(&self, stall: &Stall) -> Failure {
        let (summary, hint) = match stall {
            Stall::Ended { turn } => (format!("the program ended before {}", self.turn_name(*turn)), None),
            Stall::Waits { turn, came_late } => (
                format!("the program waited for input before {}", self.turn_name(*turn)),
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
                Some(match one_line(excerpt(late_output.trim_ascii(), 60)).as_str() {
                    "" => "The program read when it was its turn to write.".into(),
                    late => format!(
                        "\"{late}\" came only once its input was closed. If it was printed earlier, that output was \
                         never flushed. {HOW_TO_FLUSH}"
                    ),
                }),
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
            (None, Some(Stall::Ended { turn })) => failure.summary += &format!(", before {}", self.turn_name(*turn)),
            (None, _) => {}
        }
        failure
    }

    /// The end of the screen, as it is shown to people.
    pub(super) fn screen(&self) -> Vec<Piece> {
        let (mut shown, mut lines, mut letters) = (Vec::new(), 0, 0);
        for Piece { text, typed } in self.run.screen.iter().rev() {
            let cut = text.char_indices().rev().find(|(_, letter)| {
                (lines, letters) = (lines + usize::from(*letter == '\n'), letters + 1);
                lines > MOST_LINES || letters > MOST_LETTERS
            });
            shown.push(Piece {
                text: printable(&text[cut.map_or(0, |(at, last)| at + last.len_utf8())..]),
                typed: *typed,
            });
            if cut.is_some() {
                shown.push(Piece { text: "[earlier output is left out]\n".into(), typed: false });
                break;
            }
        }
        shown.reverse();
        shown
    }
}
