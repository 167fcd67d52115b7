//! Dates as people type them and spreadsheets rewrite them.

use jiff::civil::{Date, Time};

use super::late::Due;

const NOT_A_DATE: &str = "is not a date";

/// The error completes a sentence that starts with the text.
pub fn parse(text: &str) -> Result<Due, &'static str> {
    let text = text.trim();
    let (day, time) = text.split_once([' ', 'T']).unwrap_or((text, ""));
    let day = date(day.trim_end_matches(','))?;
    let time = time.split_whitespace().collect::<String>().to_uppercase();
    if time.contains(['Z', '+', '-']) {
        return Err("has an offset, but times go by the clock of `zone`");
    }
    let read = |format: &&str| Time::strptime(format, &time).ok();
    let clock = ["%H:%M", "%H:%M:%S%.f", "%I:%M%p", "%I:%M:%S%p", "%I%p"].iter().find_map(read);
    if clock.is_none() && !time.is_empty() { Err("has no time that can be read") } else { Ok(Due::new(day, clock)) }
}

fn date(text: &str) -> Result<Date, &'static str> {
    let parts: Vec<i16> =
        text.split(['-', '/', '.']).map(str::parse).collect::<Result<_, _>>().map_err(|_| NOT_A_DATE)?;
    let date = |year: i16, month: i16, day: i16| Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok();
    match parts[..] {
        [year @ 1000..=9999, month, day] => date(year, month, day),
        [day, month, year @ 1000..=9999] if text.contains('.') => date(year, month, day),
        [first, second, year @ 1000..=9999] => match (date(year, first, second), date(year, second, first)) {
            (Some(one), Some(other)) if one != other => {
                return Err("does not show which is the day and which the month");
            }
            (one, other) => one.or(other),
        },
        [_, _, _] => return Err("has no year of four digits"),
        _ => None,
    }
    .ok_or(NOT_A_DATE)
}
