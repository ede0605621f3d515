//! How much traffic the new version gets before it has been analysed.

use std::time::Duration;

use super::{Event, Happening, NEVER, Release};

#[derive(Clone, Copy, Debug)]
pub(crate) struct Exposure<'a> {
    /// The first event with the most traffic; its state has the traffic and the step.
    pub peak: &'a Event,
    /// Whether the analysis that was asked for took place. If not, and the play did not reach the
    /// promotion, the traffic may rise further.
    pub is_analysed: bool,
}

impl Release {
    /// The traffic until a gate that can fail has judged the new pods once, and such gates have
    /// watched them for `analysed_for` between them. Ask it of a sound release.
    pub fn exposure(&self, analysed_for: Duration) -> Option<Exposure<'_>> {
        let (enough, mut is_judged) = (self.when_watched_for(analysed_for), false);
        let end = self.events.iter().position(|event| {
            is_judged |= matches!(event.what, Happening::GateJudges(_));
            is_judged && event.at >= enough
        });
        let before = self.events.iter().take(end.unwrap_or(usize::MAX));
        let peak = before.rev().max_by(|a, b| a.state.traffic.total_cmp(&b.state.traffic))?;
        Some(Exposure { peak, is_analysed: end.is_some() })
    }

    /// Time in which several gates watch counts once.
    fn when_watched_for(&self, mut length: Duration) -> Duration {
        if length.is_zero() {
            return Duration::ZERO;
        }
        let mut spans: Vec<_> = self.gates.iter().filter_map(|gate| gate.watched.clone()).collect();
        spans.sort_unstable_by_key(|span| span.start);
        let mut counted_until = Duration::ZERO;
        for span in spans {
            let start = span.start.max(counted_until);
            let added = span.end.saturating_sub(start);
            if added >= length {
                return start + length;
            }
            length -= added;
            counted_until = counted_until.max(span.end);
        }
        NEVER
    }
}

#[cfg(test)]
mod tests {
    use super::super::{GateRecord, Outcome, State};
    use super::*;

    #[test]
    fn time_that_two_gates_share_counts_once() {
        let minutes = Duration::from_mins;
        let event = |(at, what, traffic)| Event {
            at: minutes(at),
            what,
            state: State { traffic, ..State::default() },
        };
        let gate = |from, to| GateRecord {
            watched: Some(minutes(from)..minutes(to)),
            ..GateRecord::default()
        };
        let events = [
            (0, Happening::Traffic, 10.0),
            (1, Happening::GateJudges(0), 10.0),
            (6, Happening::Traffic, 25.0),
            (12, Happening::Traffic, 50.0),
            (20, Happening::Outcome, 100.0),
        ];
        let release = Release {
            events: events.map(event).into(),
            gates: vec![gate(8, 12), gate(0, 5), gate(2, 6)],
            ..Release::unplayed(Outcome::Promoted, 0)
        };
        let exposure = |length| {
            let exposure = release.exposure(minutes(length)).unwrap();
            (exposure.peak.state.traffic, exposure.is_analysed)
        };
        assert_eq!(
            [0, 6, 7, 10, 11].map(exposure),
            [(10.0, true), (10.0, true), (25.0, true), (25.0, true), (100.0, false)]
        );
    }
}
