//! Judges every object of the input against all the others.

use super::input::{ArgoItem, File, Input, Key};
use crate::argo::{FieldPath, Labels, Metadata, Object, ObjectRef, Templates};
use crate::parallel;
use crate::policy::{AddedDefault, Judge, Mode, defaults_for};
use crate::rules::{Finding, Level, fold_repeats_among};

#[derive(Default)]
pub struct Verdicts {
    /// In the order of the input.
    pub findings: Vec<(Key, Finding)>,
    /// Objects that could not be judged, each with the place and the reason.
    pub failures: Vec<(Key, FieldPath, String)>,
    pub waived: usize,
    pub hidden_advice: usize,
}

pub fn judge_all(input: &Input, judge: Judge<'_>, lowest: Level) -> Verdicts {
    let (index, namespaces) = (input.index(), input.namespaces());
    let items: Vec<_> = input.argo_items().collect();
    let judged = parallel::map(&items, |(key, file, item)| {
        let labels = namespaces.labels(&item.id.namespace, file.path());
        judge_one(*key, item, &index.seen_from(file.path()), &labels, judge)
    });
    let mut all = Verdicts::default();
    for verdicts in judged {
        all.findings.extend(verdicts.findings);
        all.failures.extend(verdicts.failures);
        all.waived += verdicts.waived;
    }
    all.findings = fold_repeats_among(all.findings, |key, finding, other| {
        let file: &File = input.files.get(key.file)?;
        let as_referred_to = ObjectRef::new(other.kind, &finding.object.namespace, &other.name);
        index.seen_from(file.path()).key_of(&as_referred_to)
    });
    all.hidden_advice = all.findings.extract_if(.., |(_, f)| f.level < lowest).count();
    all
}

fn judge_one(
    key: Key,
    item: &ArgoItem,
    templates: &dyn Templates,
    labels: &Labels,
    judge: Judge<'_>,
) -> Verdicts {
    let no_metadata = Metadata::default();
    let metadata = item.object.as_ref().map_or(&no_metadata, Object::metadata);
    let mut judgements =
        vec![judge.apply(item.unknown_fields.clone(), metadata, templates, labels)];
    let mut verdicts = Verdicts::default();
    let mut fail = |path: FieldPath, cause: String| {
        verdicts.failures.push((key, path, format!("cannot check {}: {cause}", item.id)));
    };
    match item.object.as_ref().map(|object| judge.judge(object, templates, labels)) {
        Ok(Ok(judgement)) => judgements.push(judgement),
        Ok(Err(too_large)) => fail(FieldPath::default(), too_large.to_string()),
        Err(unreadable) => fail(unreadable.path.clone(), unreadable.to_string()),
    }
    verdicts.waived = judgements.iter().map(|judgement| judgement.waived.len()).sum();
    let findings = judgements.into_iter().flat_map(|judgement| judgement.findings);
    verdicts.findings = findings.map(|finding| (key, finding)).collect();
    verdicts.findings.shrink_to_fit();
    verdicts
}

/// What the webhook would add if each object were created now.
pub fn missing_defaults(input: &Input, judge: Judge<'_>) -> Vec<(Key, AddedDefault)> {
    let namespaces = input.namespaces();
    let mut missing = Vec::new();
    for (key, file, item) in input.argo_items() {
        let mode = judge.config.mode_in(&namespaces.labels(&item.id.namespace, file.path()));
        // A default beside its own misspelling would hide what the author meant.
        if let (Ok(object), Mode::Enforce) = (&item.object, mode)
            && !item.unknown_fields.iter().any(|finding| finding.level == Level::Deny)
        {
            let defaults = defaults_for(judge.config, object, None);
            missing.extend(defaults.into_iter().map(|default| (key, default)));
        }
    }
    missing
}
