//! A web condition that expects text, where only JSON is ever judged.

use super::{leading_side, path_of, sound_survey};
use crate::condition::{Usage, Use, Value};
use crate::rules::{Check, Findings, Level, MetricScope, Rule};

pub static RULE: Rule = Rule::new(
    "web-text-passes",
    Level::Advice,
    include_str!("../../../docs/rules/web-text-passes.md"),
    &[Check::Verdict(check)],
);

fn check(scope: &MetricScope<'_>, findings: &mut Findings) {
    let (Some(web), Some(survey)) = (&scope.metric.provider.web, sound_survey(scope)) else {
        return;
    };
    // A condition that names a field expects a JSON object.
    let is_text = |used: &Use| {
        used.path.is_empty() && matches!(used.usage, Usage::Compared(Value::String(_)))
    };
    if !survey.reading.uses.iter().any(is_text) {
        return;
    }
    let is_whole_body = matches!(web.json_path.trim(), "" | "{$}" | "{@}" | "{}");
    let (what, fix) = if is_whole_body {
        (
            "the whole reply",
            "have the endpoint answer in JSON and pick a field with jsonPath, or have it fail with a status other than 2xx",
        )
    } else {
        (
            "part of the reply",
            "make sure that the endpoint answers in JSON, or with a status other than 2xx, when it is unwell",
        )
    };
    let message = format!(
        "{} compares {what} with text, but Argo evaluates conditions only on JSON.\n\
         Any other 2xx reply passes unread, whatever it says.",
        scope.title(),
    );
    let finding = findings.add(path_of(leading_side(scope.metric)), message, fix);
    if is_whole_body {
        finding.raised_to(Level::Warn);
    }
}
