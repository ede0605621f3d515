//! Releases on a page that loads nothing: the sentence, the chart, and every event.

use super::chart::{Chart, Panel};
use super::{Simulation, prose, scenario_id, svg};
use crate::report::{escaped_markup as escaped, html_page};

const STYLE: &str = include_str!("page.css");

pub(crate) fn render(simulation: &Simulation<'_>) -> String {
    let name = escaped(&simulation.rollout.to_string());
    let clauses = std::iter::zip(simulation.headline(), simulation.featured());
    let clauses = clauses.map(|(clause, (scenario, _))| {
        format!("<span class=\"{}\">{}</span>\n", scenario_id(scenario), escaped(&clause))
    });
    let mut body = format!(
        "<p class=\"dim\"><strong>{name}</strong>, on Argo Rollouts {}</p>\n<h1>{}</h1>\n",
        simulation.version,
        clauses.collect::<String>(),
    );
    if !simulation.is_invalid() {
        let chart = Chart::new(simulation, svg::LETTER);
        body.extend(chart.panels.iter().map(|panel| figure(simulation, &chart, panel)));
        body += &legend(&chart);
        body += &paragraphs("warning", &simulation.warnings());
        body += &paragraphs("dim", &simulation.notes());
        body += &timelines(simulation);
    }
    html_page(&format!("{name}: a release"), STYLE, &body)
}

fn figure(simulation: &Simulation<'_>, chart: &Chart<'_>, panel: &Panel<'_>) -> String {
    let (id, ending) = (scenario_id(panel.scenario), simulation.ending(panel.release));
    format!(
        "<figure class=\"{id}\"><figcaption><b>{id}</b> {}</figcaption>\n<div>{}</div></figure>\n",
        escaped(&ending),
        svg::render(chart, panel, &format!("The {id} version's share of traffic over time")),
    )
}

fn legend(chart: &Chart<'_>) -> String {
    let key = |class, symbol: &str, words| {
        format!("<span><i class=\"{class}\">{symbol}</i> {words}</span>\n")
    };
    let marks = chart.marks().into_iter();
    let marks = marks.map(|(mark, words)| key(svg::class(mark), &svg::symbol(mark), words));
    let idle = chart.has_idle_pods().then(|| key("", "···", "pods, no traffic"));
    let cut = (!chart.cuts.is_empty()).then(|| key("", "⌇", "not to scale"));
    format!("<p class=\"legend\">{}</p>\n", marks.chain(idle).chain(cut).collect::<String>())
}

fn paragraphs(class: &str, lines: &[String]) -> String {
    lines.iter().map(|line| format!("<p class=\"note {class}\">{}</p>\n", escaped(line))).collect()
}

fn timelines(simulation: &Simulation<'_>) -> String {
    let tables = simulation.releases().map(|(options, release)| {
        let rows = simulation.timeline(release).into_iter().map(|[time, traffic, what]| {
            format!("<tr><td>{time}<td>{traffic}<td>{}\n", escaped(&what))
        });
        format!(
            "<details><summary>{}</summary>\n<table>\n<tr><th>Time<th>Traffic<th>Event\n{}\
             </table></details>\n",
            prose::subject(options.scenario),
            rows.collect::<String>(),
        )
    });
    format!("<h2>Event by event</h2>\n{}", tables.collect::<String>())
}
