//! The due date, and what it costs to miss it.

use jiff::SignedDuration;
use jiff::civil::DateTime;
use jiff::tz::TimeZone;
use serde::Deserialize;

use crate::intake::Arrival;
use crate::model::points::Points;
use crate::text::dates;

const DAY: i64 = 24 * 60 * 60;

#[derive(Clone, Debug, Default, Deserialize)]
#[serde(try_from = "Keys")]
pub struct LatePolicy {
    due: Option<(Due, TimeZone)>,
    per_day: Option<Penalty>,
    flat: Option<Penalty>,
    /// The assignment's points, of which a penalty may be a share.
    full: Points,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, expecting = "a table with the keys due, zone, per_day and flat")]
struct Keys {
    due: Option<Due>,
    zone: Option<Zone>,
    per_day: Option<Penalty>,
    flat: Option<Penalty>,
}

impl TryFrom<Keys> for LatePolicy {
    type Error = &'static str;

    fn try_from(Keys { due, zone, per_day, flat }: Keys) -> Result<Self, Self::Error> {
        match (due, zone) {
            _ if per_day.or(flat).is_none() => Err("say what lateness costs, with `per_day` or `flat`"),
            (Some(_), None) => Err("`due` needs its time zone, such as zone = \"America/New_York\""),
            (due, zone) => Ok(Self { due: due.zip(zone.map(|zone| zone.0)), per_day, flat, full: Points::ZERO }),
        }
    }
}

#[derive(Clone, Copy, Debug, Deserialize)]
#[serde(try_from = "toml::Value")]
enum Penalty {
    Points(Points),
    /// Of the full points.
    Percent(Points),
}

impl TryFrom<toml::Value> for Penalty {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let percent = value.as_str().and_then(|text| Points::from_cell(text.trim().strip_suffix('%')?.trim()));
        let penalty = match (value, percent) {
            (_, Some(percent)) => Self::Percent(percent),
            (toml::Value::Integer(points), _) => Self::Points((points as f64).try_into()?),
            (toml::Value::Float(points), _) => Self::Points(points.try_into()?),
            (other, _) => {
                return Err(format!("{other} is not a penalty: write points such as 10, or a share such as \"10%\""));
            }
        };
        match penalty {
            Self::Points(amount) | Self::Percent(amount) if amount < Points::ZERO => {
                Err("a penalty is what is taken off: write it without a minus sign".into())
            }
            Self::Percent(percent) if percent.as_f64() > 100.0 => {
                Err(format!("{percent}% is more than all of the points"))
            }
            _ => Ok(penalty),
        }
    }
}

impl Penalty {
    /// A share is rounded once, after it is multiplied.
    fn times(self, count: i64, full: Points) -> Points {
        match self {
            Self::Points(points) => Points::from_hundredths(points.hundredths().saturating_mul(count)),
            Self::Percent(percent) => full.share((percent.hundredths() * count).into(), 100 * 100),
        }
    }
}

#[derive(Deserialize)]
#[serde(try_from = "String")]
struct Zone(TimeZone);

impl TryFrom<String> for Zone {
    type Error = String;

    fn try_from(name: String) -> Result<Self, String> {
        // These exist as fixed offsets, and would be an hour out all summer.
        let is_abbreviation = ["EST", "MST"].contains(&&*name.to_uppercase());
        let zone = TimeZone::get(&name).ok().filter(|zone| !is_abbreviation && !zone.is_unknown());
        zone.map(Self)
            .ok_or_else(|| format!("\"{name}\" is not a time zone: use a name such as America/New_York or UTC"))
    }
}

/// The last second that is on time, by the course's clock.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(try_from = "toml::Value")]
pub struct Due(DateTime);

impl Due {
    /// A date alone lasts to its end, and a time to the end of its minute.
    pub fn parse(text: &str) -> Result<Self, &'static str> {
        let (date, time) = dates::parse(text)?;
        let (hour, minute, second) = time.map_or((23, 59, 0), |time| (time.hour(), time.minute(), time.second()));
        Ok(Self(date.at(hour, minute, if second == 0 { 59 } else { second }, 0)))
    }

    fn days_later(self, days: i64) -> Self {
        Self(self.0.checked_add(SignedDuration::from_secs(days * DAY)).unwrap_or(DateTime::MAX))
    }
}

impl TryFrom<toml::Value> for Due {
    type Error = String;

    fn try_from(value: toml::Value) -> Result<Self, String> {
        let text = match value {
            toml::Value::String(text) => text,
            toml::Value::Datetime(moment) => moment.to_string(),
            other => other.to_string(),
        };
        Self::parse(&text).map_err(|why| format!("\"{text}\" {why}; write it like \"2026-10-31 20:00\""))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Extension {
    Days(u16),
    Until(Due),
}

#[derive(Debug, PartialEq, Eq)]
pub enum Lateness {
    OnTime,
    /// `days` is `None` for work that has only a late flag.
    Costs {
        days: Option<u32>,
        cost: Points,
        reason: String,
    },
    /// No penalty can be set, for this reason.
    Undecided(&'static str),
}

impl LatePolicy {
    pub fn out_of(self, full: Points) -> Self {
        Self { full, ..self }
    }

    /// The last second that is on time, by which assignments in different zones are ordered.
    pub fn due(&self) -> Option<jiff::Timestamp> {
        self.due.as_ref().and_then(|(due, zone)| zone.to_timestamp(due.0).ok())
    }

    pub fn has_daily_penalty(&self) -> bool {
        self.per_day.is_some()
    }

    pub fn has_flat_penalty(&self) -> bool {
        self.flat.is_some()
    }

    /// What it costs to be this many days late.
    pub(super) fn cost(&self, days: u32) -> Points {
        let (penalty, times) = if self.per_day.is_some() { (self.per_day, days) } else { (self.flat, days.min(1)) };
        penalty.map_or(Points::ZERO, |penalty| penalty.times(times.into(), self.full))
    }

    /// An extension lifts a late flag whole, since a flag does not say how late.
    pub(super) fn judge(&self, arrival: Arrival, extension: Option<Extension>) -> Lateness {
        let flat = self.flat.map(|penalty| penalty.times(1, self.full));
        let (arrived, (due, zone)) = match (arrival, &self.due, flat) {
            (Arrival::OnTime, ..) => return Lateness::OnTime,
            (Arrival::Unknown, ..) => {
                return Lateness::Undecided(
                    "the download gives neither a time nor a late flag; `arrivals` names a file of times",
                );
            }
            (Arrival::Late, ..) if extension.is_some() => return Lateness::OnTime,
            (Arrival::Late, _, Some(flat)) => {
                return Lateness::Costs { days: None, cost: flat, reason: "marked late by the platform".into() };
            }
            (Arrival::Late, _, None) => {
                return Lateness::Undecided("marked late with no time, and `late` has no `flat` penalty");
            }
            (_, None, _) => return Lateness::Undecided("the download gives a time, but `late` has no `due` date"),
            (Arrival::At(moment), Some(due), _) => (due.1.to_datetime(moment), due),
            (Arrival::AtLocal(time), Some(due), _) => (time, due),
        };
        let due = match extension {
            None => *due,
            Some(Extension::Days(days)) => due.days_later(days.into()),
            Some(Extension::Until(until)) => until.max(*due),
        };
        // Counting on the wall clock ends each late day at the due time, even a day of 23 or 25 hours.
        let seconds = arrived.duration_since(due.0).as_secs();
        if seconds <= 0 {
            return Lateness::OnTime;
        }
        let days = u32::try_from((seconds + DAY - 1) / DAY).unwrap_or(u32::MAX);
        let [arrived, due] = [arrived, due.0].map(|time| time.strftime("%Y-%m-%d %H:%M").to_string());
        let (plural, zone) = (if days == 1 { "" } else { "s" }, zone.iana_name().unwrap_or_default());
        let reason = format!("{days} day{plural} late: handed in {arrived}, due {due} {zone}");
        Lateness::Costs { days: Some(days), cost: self.cost(days), reason }
    }
}
