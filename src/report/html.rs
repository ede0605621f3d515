//! One page that needs nothing else. Its filters are CSS, so it can forbid scripts altogether.

use std::collections::BTreeMap;

use super::overview::namespace_name;
use super::{Entry, Notice, Report, escaped_markup as escaped, summary};
use crate::rules::Finding;

const STYLE: &str = include_str!("page.css");
const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'";

/// A menu that hides the findings with another value. Its classes are numbers, never users' text.
struct Filter {
    name: &'static str,
    value_of: fn(&Finding) -> String,
    /// Each value's number, and how many findings have it.
    values: BTreeMap<String, (usize, usize)>,
}

impl Filter {
    fn new(report: &Report, name: &'static str, value_of: fn(&Finding) -> String) -> Self {
        let mut values = BTreeMap::new();
        for entry in &report.entries {
            let number = values.len();
            values.entry(value_of(&entry.finding)).or_insert((number, 0)).1 += 1;
        }
        Self { name, value_of, values }
    }

    fn class(&self, value: &str) -> String {
        format!("{}-{}", self.name, self.values.get(value).map_or(0, |(number, _)| *number))
    }

    fn menu(&self) -> String {
        let options = self.values.iter().map(|(value, (_, count))| {
            format!(r#"<option id="{}">{} ({count})</option>"#, self.class(value), escaped(value))
        });
        let (name, options) = (self.name, options.collect::<String>());
        format!("<label>{name} <select><option>all</option>{options}</select></label>\n")
    }

    fn style(&self) -> String {
        let classes = self.values.keys().map(|value| self.class(value));
        classes
            .map(|it| format!("form:has(#{it}:checked) + ol > :not(.{it}) {{ display: none }}\n"))
            .collect()
    }
}

pub fn render(report: &Report) -> String {
    let filters = [
        Filter::new(report, "level", |finding| finding.level.to_string()),
        Filter::new(report, "namespace", |finding| namespace_name(&finding.object.namespace)),
        Filter::new(report, "rule", |finding| finding.rule.id.to_owned()),
        Filter::new(report, "kind", |finding| finding.object.kind.to_string()),
    ];
    let title = escaped(report.heading.as_deref().unwrap_or("Check of Argo Rollouts manifests"));
    let hiding: String = filters.iter().map(Filter::style).collect();
    let mut page = format!(
        "<!doctype html>\n<html lang=\"en\">\n<meta charset=\"utf-8\">\n\
         <meta http-equiv=\"Content-Security-Policy\" content=\"{POLICY}\">\n\
         <meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n\
         <title>{title}</title>\n<style>\n{STYLE}{hiding}</style>\n\
         <h1>{title}</h1>\n<p class=\"verdict\">{}</p>\n",
        escaped(&summary::verdict(report)),
    );
    page += &notices("errors", "Not checked", &report.errors);
    page += &notices("notes", "Notes", &report.notes);
    if !report.entries.is_empty() {
        page += &overview(report);
        page += "<h2>Findings</h2>\n<form>\n";
        page.extend(filters.iter().map(Filter::menu));
        page += "<button type=\"reset\">Show all</button>\n</form>\n<ol>\n";
        page.extend(report.entries.iter().map(|entry| finding(entry, &filters)));
        page += &format!("</ol>\n<p class=\"shown\"> of {} shown.</p>\n", report.entries.len());
    }
    page + &format!("<footer>rollout-guard {}</footer>\n</html>\n", env!("CARGO_PKG_VERSION"))
}

fn notices(class: &str, title: &str, notices: &[Notice]) -> String {
    let items = notices.iter().map(|notice| format!("<li>{}</li>\n", lines(&notice.to_string())));
    match items.collect::<String>() {
        items if items.is_empty() => items,
        items => {
            format!("<section class=\"{class}\"><h2>{title}</h2><ul>\n{items}</ul></section>\n")
        }
    }
}

fn overview(report: &Report) -> String {
    let rows = report.overview().into_iter().map(|row| {
        format!(
            "<tr><td>{}<td><code>{}</code><td><b class=\"{level}\">{level}</b><td>{}<td>{}\n",
            escaped(&namespace_name(row.namespace)),
            row.rule.id,
            row.count,
            escaped(row.rule.summary()).replace('`', ""),
            level = row.level,
        )
    });
    format!(
        "<h2>By namespace and rule</h2>\n<div class=\"overview\"><table>\n\
         <tr><th>Namespace<th>Rule<th>Level<th>Findings<th>Meaning\n{}</table></div>\n",
        rows.collect::<String>(),
    )
}

fn finding(entry: &Entry, filters: &[Filter]) -> String {
    let Finding { rule, level, object, path, message, fix, .. } = &entry.finding;
    let classes: Vec<_> =
        filters.iter().map(|it| it.class(&(it.value_of)(&entry.finding))).collect();
    let file = entry.location.as_ref().map(|location| format!(" in {location}"));
    let also = entry.also_affects().map(|others| format!("\nAlso affects {others}."));
    let admission = entry.at_admission().map(|effect| format!("\nAt admission it {effect}."));
    format!(
        "<li class=\"{}\">\n<h3><b class=\"{level}\">{level}</b> {} <code>{}</code></h3>\n\
         <div><code>{}</code><p>{}</p></div>\n<div class=\"fix\"><h4>Fix</h4><p>{}</p></div>\n</li>\n",
        classes.join(" "),
        escaped(&object.to_string()),
        rule.id,
        escaped(&format!("{path}{}", file.unwrap_or_default())),
        lines(&format!("{message}{}{}", also.unwrap_or_default(), admission.unwrap_or_default())),
        lines(fix),
    )
}

fn lines(text: &str) -> String {
    text.lines().map(escaped).collect::<Vec<_>>().join("\n")
}
