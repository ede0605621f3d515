//! One release of a chart as inline SVG. Its colours are the page's.

use super::axis::COLUMNS;
use super::chart::{Band, Chart, Level, Mark, Panel};
use crate::report::escaped_markup as escaped;

/// The width of a letter of a label, in columns.
pub const LETTER: f64 = 7.3 / COLUMN;

const COLUMN: f64 = 13.0;
const MARGIN: f64 = 46.0;
const TOP: f64 = 20.0;
const BASE: f64 = TOP + 130.0;
const LANE: f64 = 26.0;

fn x(place: f64) -> f64 {
    (MARGIN + place * COLUMN).round()
}

fn y(traffic: f64) -> f64 {
    (BASE - (BASE - TOP) * traffic / 100.0).floor()
}

pub fn render(chart: &Chart<'_>, panel: &Panel<'_>, description: &str) -> String {
    let bottom = BASE + 8.0 + LANE * panel.lanes as f64;
    let (right, height) = (x(COLUMNS), bottom + 22.0);
    let mut svg = format!(
        "<svg viewBox=\"0 0 {} {height}\" role=\"img\" aria-label=\"{}\">\n",
        right + 4.0,
        escaped(description)
    );
    for share in [0.0, 25.0, 50.0, 75.0, 100.0] {
        let (y, end) = (y(share), MARGIN - 8.0);
        svg += &format!(
            "<path class=\"grid\" d=\"M{MARGIN} {y}H{right}\"/>\
             <text class=\"scale end\" x=\"{end}\" y=\"{y}\">{share}%</text>\n"
        );
    }
    for tick in &chart.ticks {
        let (at, label_at, below) = (x(tick.at), x(tick.room.start), bottom + 12.0);
        svg += &format!(
            "<path class=\"grid\" d=\"M{at} {TOP}V{bottom}\"/>\
             <text class=\"scale\" x=\"{label_at}\" y=\"{below}\">{}</text>\n",
            tick.label
        );
    }
    svg += &traffic(&panel.levels);
    let end = panel.levels.last().map_or((0.0, 0.0), |it| (it.span.end, it.traffic));
    if end.0 < COLUMNS - 8.0 {
        let (x, y, outcome) = (x(end.0) + 8.0, y(end.1), panel.release.outcome.name());
        svg += &format!("<text class=\"share\" x=\"{x}\" y=\"{y}\">{outcome}</text>\n");
    }
    for cut in chart.cuts.iter().filter(|cut| cut.start < end.0) {
        let middle = x(cut.start.midpoint(cut.end));
        let zigzag = "l5 6.5l-5 6.5".repeat(10);
        svg += &format!("<path class=\"cut\" d=\"M{middle} {TOP}{zigzag}\"/>\n");
    }
    svg.extend(panel.bands.iter().map(band));
    svg + "</svg>\n"
}

fn traffic(levels: &[Level]) -> String {
    let steps = levels.iter().map(|it| format!("V{}H{}", y(it.traffic), x(it.span.end)));
    let outline = format!("M{MARGIN} {BASE}{}", steps.collect::<String>());
    let mut svg = format!(
        "<path class=\"area\" d=\"{outline}V{BASE}Z\"/><path class=\"line\" d=\"{outline}\"/>\n"
    );
    for level in levels {
        if level.is_idle() {
            let (from, to, y) = (x(level.span.start), x(level.span.end), BASE - 6.0);
            svg += &format!("<path class=\"idle\" d=\"M{from} {y}H{to}\"/>\n");
        }
        if let Some((at, label)) = &level.label {
            let (x, y) = (x(*at), y(level.traffic) - 10.0);
            svg += &format!("<text class=\"share\" x=\"{x}\" y=\"{y}\">{label}</text>\n");
        }
    }
    svg
}

fn band(band: &Band) -> String {
    let (from, to) = (x(band.span.start), x(band.span.end));
    let middle = BASE + 8.0 + LANE * (band.lane as f64 + 0.5);
    let name = band.name_at.map(|at| {
        format!("<text x=\"{}\" y=\"{middle}\">{}</text>", x(at) - 7.0, escaped(&band.name))
    });
    let mark = band.mark.meaning().map(|_| {
        format!(
            "<circle cx=\"{to}\" cy=\"{middle}\" r=\"8\"/>\
             <text class=\"mark\" x=\"{to}\" y=\"{middle}\">{}</text>",
            symbol(band.mark)
        )
    });
    format!(
        "<g class=\"{}\"><title>{}</title>\
         <rect x=\"{from}\" y=\"{}\" width=\"{}\" height=\"20\" rx=\"4\"/>{}{}</g>\n",
        class(band.mark),
        escaped(&band.title),
        middle - 10.0,
        to - from,
        name.unwrap_or_default(),
        mark.unwrap_or_default(),
    )
}

/// With the selector that keeps a browser from drawing an emoji.
pub fn symbol(mark: Mark) -> String {
    format!("{}\u{fe0e}", mark.symbol())
}

pub fn class(mark: Mark) -> &'static str {
    match mark {
        Mark::Passed => "good",
        Mark::Failed => "bad",
        Mark::Missed | Mark::Inconclusive => "doubtful",
        Mark::Unfinished | Mark::ManualPause | Mark::Experiment => "neutral",
    }
}
