//! `audit`: every rule on what a cluster holds now, and on what its releases left behind.
//!
//! No I/O: an edge fills an [`Inventory`], and [`Audit`] judges it.

mod hidden_advice;
mod history;
mod inventory;

pub use inventory::{Gap, Inventory};

use crate::argo::{Labels, Object};
use crate::policy::Judge;
use crate::report::{Checked, Entry, Notice, Report};
use crate::rules::{Level, fold_repeats};
use hidden_advice::HiddenAdvice;

/// One run of `audit`.
#[derive(Clone, Copy)]
pub struct Audit<'a> {
    pub judge: Judge<'a>,
    /// Findings below this level are only counted.
    pub lowest: Level,
}

impl Audit<'_> {
    /// The entries come worst first.
    pub fn report(&self, inventory: &Inventory) -> Report {
        let mut report = Report { errors: inventory.errors(), ..Report::default() };
        let mut findings = Vec::new();
        let mut hidden = HiddenAdvice::default();
        let no_labels = Labels::new();
        for object in inventory.audited() {
            let id = object.id();
            let labels = inventory.labels_of(&id.namespace).unwrap_or(&no_labels);
            let mut judgements = vec![history::judge(object, inventory, self.judge, labels)];
            match self.judge.judge(object, inventory, labels) {
                Ok(judgement) => judgements.push(judgement),
                Err(cause) => {
                    report.errors.push(Notice::new(format!("cannot check {id}: {cause}")))
                }
            }
            for judgement in judgements {
                report.omitted.waived += judgement.waived.len();
                for finding in judgement.findings {
                    if finding.level < self.lowest {
                        hidden.add(&finding);
                    } else {
                        findings.push(finding);
                    }
                }
            }
            if !matches!(object, Object::Run(_)) {
                report.checked.push(Checked { object: id.clone(), file: None });
            }
        }
        let mut findings = fold_repeats(findings);
        findings.sort_by(|a, b| {
            b.urgency().cmp(&a.urgency()).then_with(|| a.object.namespace.cmp(&b.object.namespace))
        });
        report.omitted.advice = hidden.count;
        report.entries =
            findings.into_iter().map(|finding| Entry { finding, location: None }).collect();
        report
    }
}
