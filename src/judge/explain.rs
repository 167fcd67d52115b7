//! Plain words for what went wrong.

use bstr::ByteSlice;

use crate::model::comparison::{Compare, Comparison};
use crate::model::judgement::Verdict;
use crate::sandbox::{Ending, Limit, Limits};
use crate::text::escape::is_invisible;

/// Says how an output that is close to the expected one falls short.
pub fn near_miss(expected: &[u8], actual: &[u8]) -> Option<&'static str> {
    if actual.is_empty() {
        return Some("The output is empty.");
    }
    let is_cut = expected.starts_with(actual) && actual.ends_with(b"\n");
    let goes_on = actual.starts_with(expected) && (expected.ends_with(b"\n") || is_far_longer(actual, expected));
    slip(expected, actual)
        .or(is_cut.then_some("The output is right as far as it goes, but stops early."))
        .or(goes_on.then_some("The expected output is there, but more follows it."))
}

fn is_far_longer(actual: &[u8], expected: &[u8]) -> bool {
    actual.len() > expected.len() * 4 + 1024
}

/// Names the one small thing that keeps `actual` from being `expected`, if that is all.
pub fn slip(expected: &[u8], actual: &[u8]) -> Option<&'static str> {
    let is_other_plus_newline = |longer: &[u8], other: &[u8]| longer.strip_suffix(b"\n") == Some(other);
    // These are compared as they are made, so that a large output is read only as far as its first real difference.
    let [expected_lines, actual_lines] = [expected, actual].map(|text| {
        text.split_str("\n").map(|line| line.trim_end_with(|character| character == ' ' || character == '\t'))
    });
    let [expected_visible, actual_visible] =
        [expected, actual].map(|text| text.chars().filter(|character| *character == '\n' || !is_invisible(*character)));
    let [trim, tokens] = [Compare::Trim, Compare::Tokens].map(Comparison::plain);
    // No slip makes an output far longer.
    Some(if actual.is_empty() || is_far_longer(actual, expected) {
        return None;
    } else if is_other_plus_newline(actual, expected) {
        "Only a final newline differs: the output must not end with it."
    } else if is_other_plus_newline(expected, actual) {
        "Only a final newline differs: the output lacks it."
    } else if expected
        .lines_with_terminator()
        .map(without_carriage_return)
        .eq(actual.lines_with_terminator().map(without_carriage_return))
    {
        "Only line ends differ: Windows line ends (CRLF) against LF."
    } else if expected_lines.eq(actual_lines) {
        "Only spaces at the ends of lines differ."
    } else if trim.accepts(expected, actual) {
        "Only white space at the ends of lines, or blank lines at the end, differ."
    } else if tokens.accepts(expected, actual) {
        "Only white space differs."
    } else if expected.eq_ignore_ascii_case(actual) {
        "Only letter case differs."
    } else if expected_visible.eq(actual_visible) && actual.is_utf8() {
        "Only invisible characters differ."
    } else {
        return None;
    })
}

/// A line's text, and whether it has an end of either kind.
fn without_carriage_return(line: &[u8]) -> (&[u8], bool) {
    line.strip_suffix(b"\r\n").or(line.strip_suffix(b"\n")).map_or((line, false), |text| (text, true))
}

/// Follows "the program" or "the build".
pub fn ending(ending: Ending, limits: &Limits) -> String {
    let time = humantime::format_duration;
    match ending {
        Ending::Exited(code) => format!("exited with code {code}"),
        Ending::Signalled(signal) => crash(signal),
        Ending::NotStarted(number) => format!("could not be started: {}", std::io::Error::from_raw_os_error(number)),
        Ending::OverLimit(Limit::Cpu) => format!("used more than {} of CPU time", time(limits.cpu)),
        Ending::OverLimit(Limit::Wall) => {
            format!("was still waiting after {}, with little CPU time used", time(limits.wall))
        }
        Ending::OverLimit(Limit::Memory) => format!("used more than {} of memory", limits.memory),
        Ending::OverLimit(Limit::Output) => format!("wrote more than {} of output", limits.output),
        Ending::OverLimit(Limit::Disk) => format!("wrote more than {} of files, or too many of them", limits.disk),
        Ending::OverLimit(Limit::Processes) => format!("started more than {} processes or threads", limits.processes),
    }
}

/// A summary such as `time limit: used more than 1s of CPU time`. A crash's own words already name the verdict.
pub fn summary(verdict: Verdict, ended: Ending, limits: &Limits) -> String {
    match ended {
        Ending::Signalled(libc::SIGSEGV | libc::SIGBUS | libc::SIGFPE | libc::SIGILL | libc::SIGTRAP) => {
            ending(ended, limits)
        }
        _ => format!("{verdict}: {}", ending(ended, limits)),
    }
}

fn crash(signal: i32) -> String {
    match signal {
        libc::SIGSEGV => "crashed with a segmentation fault (SIGSEGV)".into(),
        libc::SIGBUS => "crashed with a bus error (SIGBUS)".into(),
        libc::SIGABRT => "aborted (SIGABRT)".into(),
        libc::SIGFPE => "crashed with an arithmetic error (SIGFPE)".into(),
        libc::SIGILL | libc::SIGTRAP => "crashed on an illegal instruction".into(),
        libc::SIGKILL => "was killed (SIGKILL)".into(),
        _ => format!("was ended by signal {signal}"),
    }
}

/// What usually causes this ending.
pub fn likely_cause(ending: Ending) -> Option<&'static str> {
    Some(match ending {
        Ending::Exited(_) => "A program must end with exit code 0.",
        Ending::Signalled(libc::SIGSEGV | libc::SIGBUS) => {
            "It used memory that is not its own: an index out of range, a null or dangling pointer, the top of an empty \
             container, or endless recursion."
        }
        Ending::Signalled(libc::SIGABRT) => {
            "An assertion failed, an exception was not caught, or the heap was damaged."
        }
        Ending::Signalled(libc::SIGFPE) => "It divided an integer by zero, or took a remainder of that.",
        Ending::Signalled(libc::SIGILL | libc::SIGTRAP) => {
            "A function that should return a value may have ended without one."
        }
        Ending::OverLimit(Limit::Cpu) => "It loops for ever, or its method is too slow.",
        Ending::OverLimit(Limit::Wall) => "It sleeps, or waits for something that never comes.",
        Ending::OverLimit(Limit::Memory) => {
            "A container grows without end, an array is too large, or recursion never stops."
        }
        Ending::OverLimit(Limit::Output) => "It probably prints in a loop that never ends.",
        _ => return None,
    })
}
