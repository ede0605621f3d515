//! The two cells of an audit's page that say how a Rollout's releases would go.

use crate::assess::release::Outcome;
use crate::report::escaped_markup as escaped;
use crate::report::forecast::Forecast;

pub fn cells(forecasts: Option<&[Forecast; 2]>) -> String {
    let Some([broken, sound]) = forecasts else {
        return "<td colspan=\"2\" class=\"dim\">The release is too large to play.".to_owned();
    };
    let said = remarks(broken, matches!(broken.outcome, Outcome::Aborted(_)));
    let mut more = remarks(sound, false);
    more.retain(|remark| !said.contains(remark));
    format!(
        "<td data-title=\"A broken release\">{}{}<td data-title=\"A sound one\">{}",
        bar(broken),
        words(broken, &said),
        words(sound, &more),
    )
}

/// What went otherwise than it should, and what is unknown.
fn remarks(forecast: &Forecast, is_as_meant: bool) -> Vec<&String> {
    let is_plain = is_as_meant || forecast.outcome == Outcome::Paused { gate: None };
    forecast.reason.iter().filter(|_| !is_plain).chain(&forecast.doubts).collect()
}

fn words(forecast: &Forecast, remarks: &[&String]) -> String {
    let remarks = remarks.iter().map(|remark| format!("<small>{}</small>", escaped(remark)));
    forecast.course.clone() + &remarks.collect::<String>()
}

fn bar(Forecast { outcome, peak_traffic, .. }: &Forecast) -> String {
    match outcome {
        Outcome::Invalid | Outcome::Unknown(_) => String::new(),
        _ => format!(
            "<span class=\"bar {}\" style=\"--share: {}%\"></span>",
            outcome.name(),
            peak_traffic.ceil()
        ),
    }
}
