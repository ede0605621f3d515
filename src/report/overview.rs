//! How many findings each namespace has of each rule, worst first.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use super::Report;
use super::table::aligned;
use crate::rules::{Level, Rule};
use crate::text::printable;

pub struct Row<'a> {
    /// Empty for cluster-scoped objects.
    pub namespace: &'a str,
    pub rule: &'static Rule,
    pub level: Level,
    pub count: usize,
}

impl Report {
    pub fn overview(&self) -> Vec<Row<'_>> {
        let mut rows = BTreeMap::new();
        for finding in self.entries.iter().map(|entry| &entry.finding) {
            let (namespace, rule, level) =
                (&*finding.object.namespace, finding.rule, finding.level);
            let key = (Reverse(finding.urgency()), namespace, rule.id);
            rows.entry(key).or_insert(Row { namespace, rule, level, count: 0 }).count += 1;
        }
        let mut rows: Vec<_> = rows.into_iter().collect();
        rows.sort_by_key(|((urgency, ..), row)| (*urgency, Reverse(row.count)));
        rows.into_iter().map(|(_, row)| row).collect()
    }
}

pub(super) fn namespace_name(namespace: &str) -> String {
    if namespace.is_empty() {
        "(no namespace)".to_owned()
    } else {
        printable(namespace).into_owned()
    }
}

pub(super) fn table(report: &Report) -> String {
    let rows = report.overview().into_iter().map(|row| {
        [
            namespace_name(row.namespace),
            row.rule.id.into(),
            row.level.to_string(),
            row.count.to_string(),
        ]
    });
    let titles = ["NAMESPACE", "RULE", "LEVEL", "FINDINGS"].map(String::from);
    aligned(std::iter::once(titles).chain(rows))
}
