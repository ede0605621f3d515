//! `check`: the webhook's rules on a set of files, with positions, fixes and a baseline.

mod baseline;
mod fix;
mod index;
mod input;
mod judge;

pub use baseline::{Baseline, BaselineError};
pub use fix::Fixes;
pub use input::{Input, Selection};

use crate::argo::FieldPath;
use crate::files::Locator;
use crate::parallel;
use crate::policy::Judge;
use crate::report::{Checked, Entry, Location, Notice, Omitted, Report};
use crate::rules::Level;
use input::Key;

/// One run of `check`.
#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub selection: Selection<'a>,
    pub judge: Judge<'a>,
    /// Findings below this level are only counted, and are not fixed.
    pub lowest: Level,
}

impl Check<'_> {
    pub fn report(&self, input: &Input) -> Report {
        let verdicts = judge::judge_all(input, self.judge, self.lowest);
        let places: Vec<_> = verdicts.findings.iter().map(|(key, f)| (*key, &f.path)).collect();
        let located = locate(input, &places).into_iter().zip(verdicts.findings);
        let mut entries: Vec<_> =
            located.map(|(location, (_, finding))| Entry { finding, location }).collect();
        entries.sort_by(|a, b| a.location.cmp(&b.location));

        let places: Vec<_> = verdicts.failures.iter().map(|(key, path, _)| (*key, path)).collect();
        let located = locate(input, &places).into_iter().zip(&verdicts.failures);
        let failures =
            located.map(|(location, (.., why))| Notice { location, message: why.clone() });
        let mut errors: Vec<_> = input.errors.iter().cloned().chain(failures).collect();
        errors.sort();

        let was_judged = |key: &Key| verdicts.failures.binary_search_by_key(key, |f| f.0).is_err();
        let judged = input.argo_items().filter(|(key, ..)| was_judged(key));
        let checked: Vec<_> = judged
            .map(|(_, file, item)| Checked {
                object: item.id.clone(),
                file: Some(file.source.name.clone()),
            })
            .collect();
        if checked.is_empty() && errors.is_empty() {
            errors.push(Notice::new(
                "found no Rollout, AnalysisTemplate, ClusterAnalysisTemplate or Experiment to check",
            ));
        }
        let omitted = Omitted {
            advice: verdicts.hidden_advice,
            waived: verdicts.waived,
            ..Omitted::default()
        };
        Report {
            entries,
            errors,
            notes: input.notes.clone(),
            checked,
            omitted,
            ..Report::default()
        }
    }
}

/// Reads again only the files that are asked about. `places` is in the order of the input.
fn locate(input: &Input, places: &[(Key, &FieldPath)]) -> Vec<Option<Location>> {
    let by_file: Vec<_> = places.chunk_by(|(a, _), (b, _)| a.file == b.file).collect();
    let located = parallel::map(&by_file, |places| {
        let file = places.first().and_then(|(key, _)| input.files.get(key.file));
        let text = file.and_then(|file| file.text().ok()).map(|it| it.text).unwrap_or_default();
        let mut locator = Locator::new(&text);
        let location = |(key, path): &(Key, &FieldPath)| {
            let position = locator.position(input.place(*key)?, path);
            Some(Location { file: file?.source.name.clone(), position })
        };
        places.iter().map(location).collect::<Vec<_>>()
    });
    located.into_iter().flatten().collect()
}
