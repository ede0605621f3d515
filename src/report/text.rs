//! For a terminal: each finding with its source line, then a summary.

use annotate_snippets::renderer::{AnsiColor, Style};
use annotate_snippets::{AnnotationKind, Element, Group, Level as Tone, Origin, Renderer, Snippet};

use super::{Entry, Location, Notice, Report, overview, summary};
use crate::rules::Level;
use crate::text::{is_unprintable, printable};

pub fn render(report: &Report, colour: bool) -> String {
    let findings = paragraphs(report.entries.iter().map(finding), colour);
    opening(report, colour) + &findings + &summary(report, colour)
}

fn opening(report: &Report, colour: bool) -> String {
    let Some(heading) = report.heading.as_ref().filter(|_| !report.entries.is_empty()) else {
        return String::new();
    };
    let bold = if colour { Style::new().bold() } else { Style::new() };
    format!("{bold}{}{bold:#}\n\n{}\n", inert(heading), overview::table(report))
}

pub fn summary(report: &Report, colour: bool) -> String {
    let style = if colour { verdict_style(report) } else { Style::new() };
    let mut text = format!("{style}{}{style:#}\n", summary::verdict(report));
    text.extend(summary::hints(report).into_iter().map(|hint| hint + "\n"));
    text
}

pub fn notices(report: &Report, colour: bool) -> String {
    let notes = report.notes.iter().map(|note| notice(Tone::NOTE, note));
    let errors = report.errors.iter().map(|error| notice(Tone::ERROR, error));
    paragraphs(notes.chain(errors), colour)
}

fn paragraphs<'a>(groups: impl Iterator<Item = Group<'a>>, colour: bool) -> String {
    let renderer = if colour { Renderer::styled() } else { Renderer::plain() };
    let spaced = |text: String| if text.contains('\n') { text + "\n\n" } else { text + "\n" };
    groups.map(|group| spaced(renderer.render(&[group]))).collect()
}

fn verdict_style(report: &Report) -> Style {
    let colour = match (report.exit_code(), report.count(Level::Warn)) {
        (0, 0) => AnsiColor::Green,
        (0, _) => AnsiColor::Yellow,
        _ => AnsiColor::Red,
    };
    colour.on_default().bold()
}

fn finding(entry: &Entry) -> Group<'_> {
    let finding = &entry.finding;
    let tone = match finding.level {
        Level::Deny => Tone::ERROR,
        Level::Warn => Tone::WARNING,
        Level::Advice | Level::Off => Tone::INFO,
    };
    let (headline, rest) = finding.message.split_once('\n').unwrap_or((&finding.message, ""));
    let title = tone.with_name(finding.level.name()).primary_title(inert(headline));
    let place = match &entry.location {
        Some(location) => source(location, Some(inert(&entry.place()))),
        None => vec![Origin::path(inert(&entry.place())).into()],
    };
    let footers = [
        (!rest.is_empty()).then(|| Tone::NOTE.no_name().message(inert(rest))),
        entry.also_affects().map(|all| Tone::NOTE.with_name("also affects").message(inert(&all))),
        entry.at_admission().map(|effect| Tone::NOTE.with_name("at admission").message(effect)),
        Some(Tone::HELP.with_name("fix").message(inert(&finding.fix))),
    ];
    title.id(finding.rule.id).elements(place).elements(footers.into_iter().flatten())
}

fn notice<'a>(tone: Tone<'a>, notice: &'a Notice) -> Group<'a> {
    match notice.location.as_ref().filter(|location| location.position.is_some()) {
        Some(location) => {
            tone.primary_title(inert(&notice.message)).elements(source(location, None))
        }
        None => Group::with_title(tone.secondary_title(inert(&notice.to_string()))),
    }
}

fn source(location: &Location, label: Option<String>) -> Vec<Element<'_>> {
    let path = inert(&printable(&location.file));
    let Some(at) = &location.position else { return vec![Origin::path(path).into()] };
    // One character for one, so that the column shown is the column in the file.
    let [before, marked, after] = [&at.excerpt.before, &at.excerpt.marked, &at.excerpt.after]
        .map(|part| part.replace(|c| c != '\t' && is_unprintable(c), "\u{fffd}"));
    // Far into a long line, as in minified JSON, a snippet would give the wrong column.
    if before.chars().count() + 1 < at.column {
        let origin = Origin::path(path).line(at.line).char_column(at.column);
        let text = label.into_iter().chain([inert(&marked)]).collect::<Vec<_>>().join(": ");
        return vec![origin.into(), Tone::NOTE.with_name("at").message(text).into()];
    }
    let mark = AnnotationKind::Primary.span(before.len()..before.len() + marked.len()).label(label);
    let line = [before, marked, after].concat().replace("##[", "# [");
    vec![Snippet::source(line).path(path).line_start(at.line).annotation(mark).into()]
}

/// CI runners obey `##[command]` anywhere in a line of output.
fn inert(text: &str) -> String {
    let lines: Vec<_> = text.lines().map(printable).collect();
    lines.join("\n").replace("##[", "## [")
}
