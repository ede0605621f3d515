//! One label matcher of a selector.

use crate::argo::{Pattern, has_placeholder};

#[derive(PartialEq)]
pub(crate) struct Matcher<'q> {
    pub label: &'q str,
    pub is_negated: bool,
    pub is_regex: bool,
    /// As written between the quotes.
    pub value: &'q str,
}

impl<'q> Matcher<'q> {
    /// `=~` comes before the `=` that it starts with.
    pub const SYMBOLS: [&'static str; 4] = ["=~", "=", "!=", "!~"];

    pub fn new(label: &'q str, symbol: &str, value: &'q str) -> Self {
        Self { label, is_negated: symbol.starts_with('!'), is_regex: symbol.ends_with('~'), value }
    }

    /// Whether it leaves the label one value. A regex of dots and letters is a host name in practice.
    pub fn pins_label(&self) -> bool {
        !self.is_negated
            && !(self.is_regex
                && (self.value.contains(['*', '+', '|', '[']) || self.value.contains("..")))
    }

    /// Whether it keeps only the series that count failed requests.
    pub fn selects_errors(&self) -> bool {
        let is_outcome =
            ["code", "status", "result", "outcome"].iter().any(|word| self.label.ends_with(word))
                || self.label.ends_with("_class");
        if !is_outcome {
            return false;
        }
        let mut choices = self
            .value
            .split('|')
            .map(|choice| choice.trim_start_matches(['^', '(']).trim_end_matches([')', '$']));
        let is_among = |choice: &str, starts: &[&str], words: &[&str]| {
            starts.iter().any(|start| choice.starts_with(start))
                || words.iter().any(|word| choice.eq_ignore_ascii_case(word))
        };
        if self.is_negated {
            choices.any(|choice| is_among(choice, &["2", "[2"], &["ok", "success"]))
        } else {
            choices.all(|choice| {
                is_among(choice, &["4", "5", "[4", "[5"], &["error", "failed", "failure"])
            })
        }
    }

    /// Why Go refuses its regular expression.
    pub fn regex_fault(&self) -> Option<String> {
        let may_be_bad = self.value.starts_with(['*', '+', '?'])
            || self.value.contains('(')
            || self.value.contains('[') && !self.value.contains(']');
        if !self.is_regex || !may_be_bad || self.value.contains('\\') || has_placeholder(self.value)
        {
            return None;
        }
        Pattern::refusal(self.value)
            .map(|reason| format!("the regular expression for {}: {reason}", self.label))
    }
}
