//! What a person would copy from a terminal. Lines can be edited until they end, and colours and the like are dropped.

use anstyle_parse::{Params, Parser, Perform};

use crate::model::talk::Piece;

#[derive(Default)]
pub struct Screen {
    parser: Parser,
    page: Page,
    /// Where the cursor was each time that something was typed, and what should then have appeared there.
    typings: Vec<(usize, Option<String>)>,
}

#[derive(Default)]
struct Page {
    letters: Vec<char>,
    line_start: usize,
    cursor: usize,
}

impl Screen {
    pub fn add(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|byte| self.parser.advance(&mut self.page, *byte));
    }

    pub fn note_typing(&mut self, echo: Option<String>) {
        self.typings.push((self.page.cursor, echo));
    }

    /// Where an echo starts and ends. It is empty if it has not appeared.
    fn echo(&self, (start, echo): &(usize, Option<String>)) -> (usize, usize) {
        let (letters, echo) = (&self.page.letters, echo.as_deref().unwrap_or_default());
        let start = letters.len().min(*start);
        let shown = echo.chars().zip(&letters[start..]).take_while(|(typed, shown)| typed == *shown).count();
        let is_whole = shown >= echo.trim_end_matches('\n').chars().count();
        (start, if is_whole { start + shown } else { start })
    }

    /// What the program has printed since something was last typed.
    pub fn news(&self) -> String {
        self.page.letters[self.typings.last().map_or(0, |typing| self.echo(typing).1)..].iter().collect()
    }

    pub fn pieces(&self) -> Vec<Piece> {
        let (letters, mut pieces, mut done) = (&self.page.letters, Vec::new(), 0);
        for (start, end) in self.typings.iter().map(|typing| self.echo(typing)).chain([(letters.len(), 0)]) {
            for (end, typed) in [(start, false), (end, true)] {
                if end > done {
                    pieces.push(Piece { text: letters[done..end].iter().collect(), typed });
                    done = end;
                }
            }
        }
        pieces
    }
}

impl Page {
    fn move_to(&mut self, place: usize) {
        self.cursor = place.clamp(self.line_start, self.letters.len());
    }
}

impl Perform for Page {
    fn print(&mut self, letter: char) {
        match self.letters.get_mut(self.cursor) {
            Some(old) => *old = letter,
            None => self.letters.push(letter),
        }
        self.cursor += 1;
    }

    fn execute(&mut self, byte: u8) {
        match byte {
            b'\n' => {
                self.letters.push('\n');
                (self.line_start, self.cursor) = (self.letters.len(), self.letters.len());
            }
            b'\r' => self.move_to(0),
            b'\x08' => self.move_to(self.cursor.saturating_sub(1)),
            b'\t' => self.print('\t'),
            _ => {}
        }
    }

    fn csi_dispatch(&mut self, parameters: &Params, _: &[u8], _: bool, action: u8) {
        let number = parameters.iter().flatten().next().map_or(0, |number| usize::from(*number));
        match (action, number) {
            (b'G', _) => self.move_to(self.line_start + number.saturating_sub(1)),
            (b'C', _) => self.move_to(self.cursor + number.max(1)),
            (b'D', _) => self.move_to(self.cursor.saturating_sub(number.max(1))),
            (b'K' | b'J', 0) => self.letters.truncate(self.cursor),
            (b'K', 2) => {
                self.letters.truncate(self.line_start);
                self.move_to(0);
            }
            _ => {}
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn shown(screen: &Screen) -> String {
        let shown = |Piece { text, typed }| if typed { format!("<{text}>") } else { text };
        screen.pieces().into_iter().map(shown).collect()
    }

    #[test]
    fn a_line_is_what_was_last_drawn_on_it() {
        for (bytes, text) in [
            ("a\r\n\r\nb\tc", "a\n\nb\tc"),
            ("\x1b[1;31mred\x1b[0m\x07é", "redé"),
            ("10%\r100%\r\n", "100%\n"),
            ("abc\x08\x08\x08\x08X\x1b[K", "X"),
            ("one\r\n\x1b[1G\x1b[0J> \x1b[3Gtwo", "one\n> two"),
            ("old\x1b[2K\x1b[999Cnew", "new"),
        ] {
            let mut screen = Screen::default();
            bytes.as_bytes().chunks(1).for_each(|byte| screen.add(byte));
            assert_eq!(shown(&screen), text);
        }
    }

    #[test]
    fn only_an_echo_counts_as_typed() {
        let mut screen = Screen::default();
        screen.add(b"Name: ");
        screen.note_typing(Some("Ann\n".into()));
        screen.add(b"Ann\r\nAnn\r\nPassword: ");
        assert_eq!(screen.news(), "Ann\nPassword: ");
        screen.note_typing(None);
        screen.add(b"\r\nKey: ");
        screen.note_typing(Some("no\n".into()));
        screen.add(b"never");
        assert_eq!(screen.news(), "never");
        assert_eq!(shown(&screen), "Name: <Ann\n>Ann\nPassword: \nKey: never");
    }
}
