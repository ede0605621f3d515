//! One metric's history as inline SVG. Its colours are the page's.

use super::plot::{Scale, ticks};
use super::prose;
use crate::backtest::period::Period;
use crate::backtest::profile::{COLUMNS, Column, Extent};
use crate::backtest::tester::Shown;
use crate::backtest::words::{number, time};
use crate::prometheus::Millis;
use crate::report::escaped_markup as escaped;

const LEFT: f64 = 62.0;
const COLUMN: f64 = 1.65;
const RIGHT: f64 = LEFT + COLUMN * COLUMNS as f64;
const TOP: f64 = 12.0;
const BASE: f64 = 150.0;
/// Where the aborts are marked.
const LANE: f64 = BASE + 6.0;

fn x(column: usize) -> f64 {
    ((LEFT + column as f64 * COLUMN) * 10.0).round() / 10.0
}

pub(super) fn render(name: &str, shown: &Shown, scale: &Scale, period: &Period) -> String {
    let y = |value| ((BASE - (BASE - TOP) * scale.share(value)) * 10.0).round() / 10.0;
    let column = |time: Millis| period.column(time, COLUMNS);
    let profile = &shown.profile;
    let mut svg = format!(
        "<svg viewBox=\"0 0 1000 192\" role=\"img\" aria-label=\"The results of {} over time\">\n",
        escaped(name)
    );
    for (first, last) in stretches(profile.columns.iter().map(|it| it.has_blank)) {
        svg += &band("blank", (first, last), (TOP, BASE), "Empty or NaN");
    }
    for incident in &period.incidents {
        let place = (column(*incident.start()), column(*incident.end()));
        svg += &band(
            "incident",
            place,
            (TOP, BASE),
            &format!("Incident, {}", prose::stretch(incident)),
        );
    }
    for (time, label) in ticks(period, 12) {
        let x = x(column(time));
        svg += &format!(
            "<path class=\"grid\" d=\"M{x} {TOP}V{BASE}\"/>\
             <text class=\"scale middle\" x=\"{}\" y=\"182\">{label}</text>\n",
            x.min(RIGHT - 10.0),
        );
    }
    let levels: Vec<_> =
        profile.thresholds.iter().map(|it| it.level).filter(|it| scale.shows(*it)).collect();
    let is_clear = |edge: &f64| levels.iter().all(|level| (y(*level) - y(*edge)).abs() > 12.0);
    let edges =
        [scale.low, scale.high].into_iter().filter(is_clear).map(|it| ("grid", "scale", it));
    for (first, last) in stretches(profile.columns.iter().map(|it| it.extent.is_some())) {
        svg += &ribbon(first, &profile.columns[first..=last], y);
    }
    for (line, label, value) in edges.chain(levels.iter().map(|it| ("limit", "limit", *it))) {
        svg += &format!(
            "<path class=\"{line}\" d=\"M{LEFT} {y}H{RIGHT:.0}\"/>\
             <text class=\"{label} end\" x=\"{}\" y=\"{y}\">{}</text>\n",
            LEFT - 6.0,
            if line == "limit" { number(value) } else { scale.label(value, profile) },
            y = y(value),
        );
    }
    if let Some(far) = profile.threshold().filter(|it| !scale.shows(it.level)) {
        let (arrow, y) =
            if far.level > scale.high { ('↑', TOP + 10.0) } else { ('↓', BASE - 10.0) };
        svg += &format!(
            "<text class=\"limit\" x=\"{}\" y=\"{y}\">{arrow} threshold {}, off the chart</text>\n",
            LEFT + 6.0,
            number(far.level),
        );
    }
    for (class, is_false) in [("good", false), ("bad", true)] {
        let mut stops: Vec<_> =
            shown.alone.stops.iter().filter(|it| it.is_false == is_false).collect();
        stops.sort_by_key(|stop| stop.at);
        for run in stops.chunk_by(|a, b| column(b.at) <= column(a.at) + 1 && a.cause == b.cause) {
            let (first, last) = (run[0], run[run.len() - 1]);
            let title = format!(
                "{} stopped from {}: {}",
                run.len(),
                time(first.at),
                prose::cause(first.cause)
            );
            svg += &band(class, (column(first.at), column(last.at)), (LANE, LANE + 14.0), &title);
        }
    }
    svg + "</svg>\n"
}

/// The first and the last index of each row of trues.
fn stretches(marks: impl Iterator<Item = bool>) -> Vec<(usize, usize)> {
    let marked: Vec<_> = marks.enumerate().filter(|it| it.1).map(|it| it.0).collect();
    marked.chunk_by(|a, b| a + 1 == *b).map(|row| (row[0], row[row.len() - 1])).collect()
}

fn band(
    class: &str,
    (first, last): (usize, usize),
    (top, bottom): (f64, f64),
    title: &str,
) -> String {
    format!(
        "<rect class=\"{class}\" x=\"{}\" y=\"{top}\" width=\"{:.1}\" height=\"{}\"><title>{title}</title></rect>\n",
        x(first),
        (x(last + 1) - x(first)).max(3.0),
        bottom - top,
    )
}

/// Along the highest results, and back along the lowest.
fn ribbon(first: usize, columns: &[Column], y: impl Fn(f64) -> f64) -> String {
    let extents =
        || columns.iter().enumerate().filter_map(|(at, it)| Some((x(first + at), it.extent?)));
    let there = extents().map(|(x, Extent { high, .. })| format!("{x} {}", y(high)));
    let back = extents().rev().map(|(x, Extent { low, .. })| format!("{x} {}", y(low)));
    format!("<path class=\"results\" d=\"M{}Z\"/>\n", Vec::from_iter(there.chain(back)).join("L"))
}
