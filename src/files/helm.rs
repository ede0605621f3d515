//! Tells an unrendered Helm template from a manifest with Argo's own `{{args.x}}`.

use std::path::{Path, PathBuf};

use super::source::display_name;
use crate::text::shell_word;

const HELM_ONLY: [&str; 6] =
    [".Values", ".Release.", ".Chart.", ".Capabilities.", ".Files.", "include \""];
const GO_KEYWORDS: [&str; 9] =
    ["if", "else", "end", "range", "with", "define", "template", "tpl", "toYaml"];

/// The chart whose `templates` folder holds `file`.
pub fn chart_of(file: &Path) -> Option<PathBuf> {
    let templates = file.ancestors().filter(|folder| folder.ends_with("templates"));
    let mut charts = templates.filter_map(Path::parent);
    charts.find(|chart| chart.join("Chart.yaml").is_file()).map(Path::to_owned)
}

/// Whether the text has something that only Helm fills in.
pub fn uses_helm_values(text: &str) -> bool {
    actions(text).any(|action| HELM_ONLY.iter().any(|sign| action.contains(sign)))
}

/// Whether the text has Go template syntax. A valid manifest may have it too, inside a string.
pub fn uses_go_templates(text: &str) -> bool {
    actions(text).any(|action| {
        let first_word = action.split_whitespace().next().unwrap_or_default();
        action.starts_with(['-', '.', '$', '"', '`', '/', '(']) || GO_KEYWORDS.contains(&first_word)
    })
}

/// Whether the text has any `{{ }}` that is not one of Argo's.
pub fn has_foreign_braces(text: &str) -> bool {
    let is_argos = |action: &str| {
        ["args.", "templates.", "experiment."].iter().any(|prefix| action.starts_with(prefix))
    };
    actions(text).any(|action| !is_argos(action))
}

fn actions(text: &str) -> impl Iterator<Item = &str> {
    let lines = text.lines().filter(|line| !line.trim_start().starts_with('#'));
    let opened = lines.flat_map(|line| line.split("{{").skip(1));
    opened.map(|rest| rest.split_once("}}").map_or(rest, |(action, _)| action).trim())
}

pub fn skip_note(chart: Option<&Path>) -> String {
    let chart = chart.map_or_else(|| "CHART".to_owned(), display_name);
    format!(
        "skipped an unrendered Helm template; run: helm template {} | rollout-guard check -",
        shell_word(&chart)
    )
}
