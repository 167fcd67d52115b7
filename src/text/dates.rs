//! Dates as people type them, spreadsheets rewrite them and platforms print them.

use jiff::Timestamp;
use jiff::civil::{Date, Time};

use super::words::is_in;

const NOT_A_DATE: &str = "is not a date";
const NO_TIME: &str = "has no time that can be read";
const HAS_OFFSET: &str = "has an offset, but times go by the clock of `zone`";

/// In English, German, French, Spanish, Portuguese, Italian, Dutch, the Scandinavian languages, Turkish and Russian.
/// Polish, Czech and Croatian are left out because they give one name to different months.
const MONTHS: [&str; 12] = [
    "january januari jänner janvier janv enero janeiro gennaio ocak января",
    "february februari février febrero fevereiro febbraio şubat февраля",
    "march märz mrz mars marzo março maart mrt marts марта",
    "april avril abril aprile nisan апреля",
    "mayo maio maggio mei maj mayıs мая",
    "june junio juin junho giugno haziran июня",
    "july julio juillet julho luglio temmuz июля",
    "augustus augusti août agosto ağustos августа",
    "september septembre septiembre setembro settembre eylül сентября",
    "october oktober octobre octubre outubro ottobre ekim октября",
    "november novembre noviembre novembro kasım ноября",
    "december dezember décembre diciembre dezembro dicembre desember aralık декабря",
];
const BEFORE_NOON: &str = "am 午前 上午 오전";
const AFTER_NOON: &str = "pm 午後 下午 오후";
/// Words that may stand round a time and say nothing. Any other could be a zone or a half of the day.
const FILLERS: &str = "t at h uhr um à às a la las alle ore om u uur kl г в 時 时 分";

/// A date and perhaps a time, by a clock that the text does not name. The error ends a sentence that the text starts.
pub fn parse(text: &str) -> Result<(Date, Option<Time>), &'static str> {
    let text = text.trim().to_lowercase().replace("a.m", "am").replace("p.m", "pm");
    let text = text.replace("a. m", "am").replace("p. m", "pm");
    let tokens = tokens(&text);
    // A short weekday can look like a month, as `mar.` does in Spanish, but it comes first.
    let month = tokens.iter().rev().find_map(|token| month(token));
    let numbers: Vec<usize> = (0..tokens.len()).filter(|&index| is_number(tokens[index])).collect();
    let in_date = numbers.get(..if month.is_some() { 2 } else { 3 }).ok_or(NOT_A_DATE)?;
    let parts: Vec<i16> =
        in_date.iter().map(|&index| tokens[index].parse()).collect::<Result<_, _>>().map_err(|_| NOT_A_DATE)?;
    let (date, time) = tokens.split_at(in_date.last().map_or(0, |last| last + 1));
    Ok((day(&parts, month, date.contains(&"."))?, clock(time)?))
}

/// A moment such as `2026-10-05T03:41:07Z`. Git and Gradescope put a space before the offset.
pub fn with_offset(text: &str) -> Option<Timestamp> {
    let text = text.replace("UTC", "Z");
    text.parse()
        .ok()
        .or_else(|| text.rsplit_once(' ').and_then(|(time, offset)| format!("{time}{offset}").parse().ok()))
}

/// Runs of digits, runs of letters, and every other character alone.
fn tokens(mut text: &str) -> Vec<&str> {
    let mut tokens = Vec::new();
    while let Some(first) = text.chars().next() {
        let goes_on = |next: char| {
            first.is_ascii_digit() && next.is_ascii_digit() || first.is_alphabetic() && next.is_alphabetic()
        };
        let (token, rest) = text.split_at(text.find(|next| !goes_on(next)).unwrap_or(text.len()).max(first.len_utf8()));
        tokens.push(token);
        text = rest;
    }
    tokens
}

fn is_number(token: &str) -> bool {
    token.starts_with(|first: char| first.is_ascii_digit())
}

/// The one month whose name starts with `word`.
fn month(word: &str) -> Option<i16> {
    let fits = |names: &str| word.chars().count() >= 3 && names.split(' ').any(|name| name.starts_with(word));
    let mut months = (1..).zip(MONTHS).filter(|(_, names)| fits(names)).map(|(number, _)| number);
    months.next().filter(|_| months.next().is_none())
}

fn day(parts: &[i16], month: Option<i16>, has_dots: bool) -> Result<Date, &'static str> {
    let date = |year: i16, month: i16, day: i16| Date::new(year, month.try_into().ok()?, day.try_into().ok()?).ok();
    match (parts, month) {
        (&[day, year @ 1000..=9999] | &[year @ 1000..=9999, day], Some(month)) => date(year, month, day),
        (&[year @ 1000..=9999, month, day], _) => date(year, month, day),
        (&[day, month, year @ 1000..=9999], _) if has_dots => date(year, month, day),
        (&[first, second, year @ 1000..=9999], _) => match (date(year, first, second), date(year, second, first)) {
            (Some(one), Some(other)) if one != other => {
                return Err("does not show which is the day and which the month");
            }
            (one, other) => one.or(other),
        },
        (&[_, 1000..=9999, _], _) => None,
        _ => return Err("has no year of four digits"),
    }
    .ok_or(NOT_A_DATE)
}

fn clock(tokens: &[&str]) -> Result<Option<Time>, &'static str> {
    if tokens.iter().any(|token| is_in("z + -", token)) {
        return Err(HAS_OFFSET);
    }
    let has = |words: &str| tokens.iter().any(|token| is_in(words, token));
    let is_known = |word: &str| {
        let is_day_or_weekday = word.contains(['日', '일', '星']);
        is_day_or_weekday || [FILLERS, BEFORE_NOON, AFTER_NOON].iter().any(|words| is_in(words, word))
    };
    if tokens.iter().any(|token| token.starts_with(char::is_alphabetic) && !is_known(token)) {
        return Err(NO_TIME);
    }
    let numbers: Vec<&str> = tokens.iter().copied().filter(|token| is_number(token)).collect();
    let has_half = has(BEFORE_NOON) || has(AFTER_NOON);
    let [hour, minute, second] = match numbers[..] {
        [] => return Ok(None),
        // A file's name cannot hold a colon, so Brightspace writes 1141.
        [joined] if matches!(joined.len(), 3 | 4) => [&joined[..joined.len() - 2], &joined[joined.len() - 2..], "0"],
        [hour] if has_half => [hour, "0", "0"],
        [hour, minute] => [hour, minute, "0"],
        [hour, minute, second] | [hour, minute, second, _] => [hour, minute, second],
        _ => return Err(NO_TIME),
    }
    .map(|number| number.parse::<i8>().unwrap_or(-1));
    let hour = match hour {
        1..=12 if has_half => hour % 12 + if has(AFTER_NOON) { 12 } else { 0 },
        _ if has_half => return Err(NO_TIME),
        _ => hour,
    };
    Time::new(hour, minute, second, 0).map(Some).map_err(|_| NO_TIME)
}

#[cfg(test)]
mod tests {
    use jiff::civil::{date, time};

    use super::*;

    #[test]
    fn one_moment_is_read_in_many_spellings() {
        for text in [
            "2026-10-06T23:41",
            "2026/10/6 23:41:00.000",
            "06.10.2026, 11:41 p.m.",
            "Oct 6, 2026 1141 PM",
            "Tuesday, 6 October 2026, 11:41\u{202F}PM",
            "Dienstag, 6. Oktober 2026, 23:41",
            "mar. 6 oct. 2026 23h41",
            "martes, 6 de octubre de 2026, 11:41 p. m.",
            "terça-feira, 6 out. 2026, 23:41",
            "6 okt 2026 2341",
            "вторник, 6 октября 2026, 23:41",
            "2026年 10月 6日(火曜日) 23:41",
            "2026년 10월 6일(화요일) 오후 11:41",
        ] {
            assert_eq!(parse(text), Ok((date(2026, 10, 6), Some(time(23, 41, 0, 0)))), "{text}");
        }
        assert_eq!(parse("10/13/2026 12 AM"), Ok((date(2026, 10, 13), Some(Time::midnight()))));
        assert_eq!(parse("2 Nov 2026"), Ok((date(2026, 11, 2), None)));
    }

    #[test]
    fn what_could_be_misread_is_refused() {
        for (text, cause) in [
            ("11/2/2026", "which the month"),
            ("10/13/26 20:00", "no year"),
            ("Oct 6, 11:41", "no year"),
            ("2026-10-06 23:41 -04", "offset"),
            ("2026-10-06 23:41 EST", "no time"),
            ("2026-10-06 11:41 μ.μ.", "no time"),
            ("2026-10-06 23:41 PM", "no time"),
            ("6 listopada 2026, 11:41", "not a date"),
            ("6 jui 2026", "not a date"),
        ] {
            assert!(parse(text).is_err_and(|why| why.contains(cause)), "{text}: {:?}", parse(text));
        }
    }
}
