//! Releases for people: a sentence for each, then their timelines.

use super::{Simulation, scenario_id};
use crate::argo::format_duration;
use crate::assess::release::{Outcome, Release, Scenario, Wording, percent};

pub(crate) fn render(simulation: &Simulation<'_>) -> String {
    let Simulation { rollout, version, played, .. } = simulation;
    let mut lines = vec![format!("{rollout}, on Argo Rollouts {version}")];
    if let Some(release) = played.releases.first().filter(|it| it.outcome == Outcome::Invalid) {
        let reason = simulation.reason(release).unwrap_or_default();
        lines.push(format!("  Argo marks it InvalidSpec, and nothing is released: {reason}."));
        return lines.join("\n") + "\n";
    }
    lines.extend(simulation.releases().map(|(options, it)| sentence(options.scenario, it)));
    for (options, release) in simulation.releases() {
        let (name, start) = (scenario_id(options.scenario), format_duration(options.pod_start));
        lines.push(format!("\nThe {name} release, if pods and Jobs take {start}"));
        lines.extend(timeline(release, &played.wording));
    }
    lines.join("\n") + "\n"
}

fn sentence(scenario: Scenario, release: &Release) -> String {
    let subject = match scenario {
        Scenario::Sound => "A sound release",
        Scenario::Broken => "A broken release",
        Scenario::NeverReady => "A release whose pods never become ready",
    };
    let (length, peak) = (format_duration(release.length()), percent(release.peak_traffic()));
    let course = match release.outcome {
        Outcome::Promoted if scenario == Scenario::Sound => format!("takes {length}"),
        Outcome::Promoted => format!("is promoted after {length}"),
        Outcome::Aborted(_) if release.peak_traffic() > 0.0 => {
            let exposed = format_duration(release.time_with_traffic());
            format!("gets up to {peak} of traffic for {exposed} before it is aborted")
        }
        Outcome::Aborted(_) => format!("is aborted after {length}, with no traffic"),
        Outcome::Paused { .. } => {
            format!("waits for a person after {length}, having had up to {peak} of traffic")
        }
        Outcome::Stuck(_) => format!("is stuck after {length}, having had up to {peak} of traffic"),
        Outcome::Invalid | Outcome::Unknown(_) => format!("cannot be followed beyond {length}"),
    };
    format!("  {subject} {course}.")
}

fn timeline(release: &Release, wording: &Wording) -> Vec<String> {
    let row = |time: &str, traffic: &str, what: &str| format!("  {time:>8}  {traffic:>7}  {what}");
    let events = release.events.iter().map(|event| {
        let what = wording.event(event, release.outcome);
        row(&format_duration(event.at), &percent(event.state.traffic), &what)
    });
    let misses = release.gates.iter().enumerate().filter_map(|(gate, record)| {
        Some(format!(
            "  Not stopped by {}: {}.",
            wording.gate(gate),
            wording.miss(gate, record.miss?)
        ))
    });
    let doubts =
        release.assumptions.iter().map(|it| format!("  Not certain: {}.", wording.doubt(*it)));
    [row("time", "traffic", "event")]
        .into_iter()
        .chain(events)
        .chain(misses)
        .chain(doubts)
        .collect()
}
