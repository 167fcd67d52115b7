//! Results go to standard output, and everything else to standard error.

use std::io::{BufWriter, ErrorKind, Write};

use anyhow::Result;

use crate::fault;
use crate::report::style::{BAD, CAUTION};
use crate::text::escape::printable;

/// Text that is already escaped, and may be coloured. A reader that has gone away must not stop the work.
pub fn say(text: &str) {
    let _ = anstream::stdout().lock().write_all(text.as_bytes());
}

/// Bytes for another program, as they are.
pub fn emit(fill: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::new(std::io::stdout().lock());
    let is_closed_pipe = |error: &anyhow::Error| {
        let from_json = error.downcast_ref::<serde_json::Error>().and_then(serde_json::Error::io_error_kind);
        from_json.or(error.downcast_ref::<std::io::Error>().map(std::io::Error::kind)) == Some(ErrorKind::BrokenPipe)
    };
    match fill(&mut out).and_then(|()| Ok(out.flush()?)) {
        Err(error) if !is_closed_pipe(&error) => Err(fault::ours(error.context("cannot write to standard output"))),
        _ => Ok(()),
    }
}

fn tell(label: &str, text: &str) {
    let _ = anstream::stderr().lock().write_all(format!("{label}{}\n", printable(text)).as_bytes());
}

pub fn note(text: &str) {
    tell("", text);
}

pub fn warn(text: &str) {
    tell(&format!("{CAUTION}warning:{CAUTION:#} "), text);
}

pub fn error(text: &str) {
    tell(&format!("{BAD}error:{BAD:#} "), text);
}
