//! When the runs start, and which stretches are known to be bad.

use std::ops::RangeInclusive;
use std::str::FromStr;
use std::time::Duration;

use jiff::Timestamp;

use super::words::time;
use crate::argo::GoDuration;
use crate::prometheus::{DAY, Grid, MINUTE, Millis, SECOND, millis};

const DEFAULT_LENGTH: Millis = 7 * DAY;
const MAX_RUNS: i64 = 200_000;

pub(super) type Span = RangeInclusive<Millis>;

/// As Go writes one, with days and weeks too.
pub(crate) fn duration(text: &str) -> Result<Duration, &'static str> {
    let (mut rest, mut total) = (text, Duration::ZERO);
    for (unit, length) in [('w', 7 * DAY), ('d', DAY)] {
        if let Some((number, after)) = rest.split_once(unit) {
            let seconds = number.parse().unwrap_or(f64::NAN) * (length / SECOND) as f64;
            let part = Duration::try_from_secs_f64(seconds).map_err(|_| WRITE_A_DURATION)?;
            (rest, total) = (after, total.saturating_add(part));
        }
    }
    match GoDuration::parse(rest) {
        GoDuration::Known(part) => Ok(total.saturating_add(part)),
        GoDuration::Absent if !text.is_empty() => Ok(total),
        _ => Err(WRITE_A_DURATION),
    }
}

const WRITE_A_DURATION: &str = "write a duration such as 30s, 5m or 7d";

/// A time on the command line.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Moment {
    Ago(Duration),
    At(Timestamp),
}

impl FromStr for Moment {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let ago = if text == "now" { Ok(Duration::ZERO) } else { duration(text) };
        ago.map(Self::Ago).or_else(|_| text.parse().map(Self::At)).map_err(
            |_| "write how long ago, such as 7d or 36h, or a time such as 2026-03-01T09:00:00Z",
        )
    }
}

#[derive(Debug)]
pub(crate) struct Period {
    pub since: Millis,
    pub until: Millis,
    pub every: Millis,
    pub incidents: Vec<Span>,
}

impl Period {
    pub fn new(
        now: Timestamp,
        (since, until): (Option<Moment>, Moment),
        every: Duration,
        incidents: &[(Moment, Moment)],
    ) -> Result<Self, String> {
        // A frontend that caches moves a range to whole steps, so whole minutes spare requests.
        let minute = now.as_millisecond() / MINUTE * MINUTE;
        let at = |moment| match moment {
            Moment::Ago(length) => minute - millis(length),
            Moment::At(time) => time.as_millisecond(),
        };
        let (until, every) = (at(until), millis(every));
        let since = since.map_or(until - DEFAULT_LENGTH, at);
        if since < 0 {
            return Err("--since is before 1970".to_owned());
        } else if since > until {
            return Err(format!("--since, {}, is after --until, {}", time(since), time(until)));
        } else if every < SECOND {
            return Err("--every must be at least 1s".to_owned());
        } else if (until - since) / every > MAX_RUNS {
            return Err(format!("that is more than {MAX_RUNS} runs; raise --every"));
        }
        let incident = |&(from, to): &(Moment, Moment)| {
            let (from, to) = (at(from), at(to));
            let problem = match () {
                () if from > to => "ends before it starts",
                () if to < since || from > until => "is not between --since and --until",
                () => return Ok(from.max(since)..=to.min(until)),
            };
            Err(format!("the --incident from {} to {} {problem}", time(from), time(to)))
        };
        let incidents = incidents.iter().map(incident).collect::<Result<_, _>>()?;
        Ok(Self { since, until, every, incidents })
    }

    pub(super) fn span(&self) -> Span {
        self.since..=self.until
    }

    /// Of the runs that end in time if they last this long.
    pub(super) fn starts(&self, length: Millis) -> impl Iterator<Item = Millis> {
        let latest = self.until - length;
        Grid::new(self.since, latest, self.every).times().filter(move |start| *start <= latest)
    }

    /// Which of so many equal columns holds the time.
    pub(super) fn column(&self, time: Millis, columns: usize) -> usize {
        let share = (time - self.since) as f64 / (self.until - self.since).max(1) as f64;
        ((share * columns as f64) as usize).min(columns - 1)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_take_days_and_weeks() {
        let seconds = |text| duration(text).map(|it| it.as_secs()).ok();
        assert_eq!(seconds("1w1d12h"), Some(734_400));
        assert_eq!(seconds("0.5d"), Some(43_200));
        assert_eq!(["", "7", "d", "-1d", "1d1w", "infd"].map(seconds), [None; 6]);
    }
}
