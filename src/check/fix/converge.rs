//! Edits the input in memory until nothing is left to edit.

use super::fixes::{FileFixes, Fixes};
use super::wanted::{self, Wanted, Withheld};
use crate::check::checker::Checker;
use crate::check::input::{File, Input, Item};
use crate::check::judge::judge_all;
use crate::check::key::Key;
use crate::check::rendered::placed;
use crate::files::{self, Decoded};
use crate::rules::Finding;

/// One fix can bring the next to light. Rules whose fixes undo each other must not loop for ever.
const MAX_PASSES: usize = 8;

impl Checker<'_> {
    /// Mends the findings that have one right answer, then adds the defaults.
    ///
    /// An edit that trades one finding for another needs a person, so it starts over without that.
    pub fn fix(&self, input: &mut Input) -> Fixes {
        let before = self.findings(input);
        let mut withheld = Withheld::new();
        loop {
            let (mut fixes, after) = self.converge(input, before.clone(), &withheld);
            let known = withheld.len();
            withheld.extend(wanted::to_blame(fixes.made(), &before, &after));
            if withheld.len() == known {
                self.carry_to_sources(&mut fixes, input);
                return fixes;
            }
            for (index, fixed) in &fixes.files {
                if let Some(file) = input.files.get_mut(*index) {
                    self.undo(file, fixed);
                }
            }
        }
    }

    fn findings(&self, input: &Input) -> Vec<(Key, Finding)> {
        judge_all(input, self.engine, self.lowest).findings
    }

    /// Returns the findings that are left, too.
    fn converge(
        &self,
        input: &mut Input,
        mut findings: Vec<(Key, Finding)>,
        withheld: &Withheld,
    ) -> (Fixes, Vec<(Key, Finding)>) {
        let mut fixes = Fixes::default();
        for _ in 0..MAX_PASSES {
            fixes.refused.clear();
            if !self.apply(Wanted::mends(&findings), withheld, input, &mut fixes)
                && !self.apply(
                    Wanted::defaults(input, self.engine.config),
                    withheld,
                    input,
                    &mut fixes,
                )
            {
                break;
            }
            findings = self.findings(input);
        }
        (fixes, findings)
    }

    /// Says whether any text changed.
    fn apply(
        &self,
        mut wanted: Vec<Wanted>,
        withheld: &Withheld,
        input: &mut Input,
        fixes: &mut Fixes,
    ) -> bool {
        wanted.retain(|wanted| {
            let rule = withheld.get(&(wanted.key, wanted.path.clone()));
            let why = rule.map(|rule| {
                format!("the edit would cause a {rule} finding, so it needs your decision")
            });
            fixes.refused.extend(why.map(|why| (wanted.clone(), why)));
            rule.is_none()
        });
        let by_file = wanted.chunk_by(|a, b| a.key.file == b.key.file);
        by_file.filter_map(|wanted| self.apply_to_file(wanted, input, fixes)).count() > 0
    }

    /// `None` if the text stays as it is.
    fn apply_to_file(&self, wanted: &[Wanted], input: &mut Input, fixes: &mut Fixes) -> Option<()> {
        let changes = wanted.iter().map(|it| it.change(input)).collect::<Option<Vec<_>>>()?;
        let index = wanted.first()?.key.file;
        let file = input.files.get_mut(index)?;
        let old = file.text().ok()?;
        let edited = files::edit(&old.text, &changes);
        let mut made = Vec::new();
        for (position, wanted) in wanted.iter().cloned().enumerate() {
            match edited.refused.get(&position) {
                Some(refusal) => fixes.refused.push((wanted, refusal.to_string())),
                None => made.push(wanted),
            }
        }
        (edited.text != old.text).then(|| {
            self.reread(file, &edited.text);
            file.edited = Some(Decoded { text: edited.text, encoding: old.encoding });
            let first = || FileFixes { original: old.text, made: Vec::new() };
            fixes.files.entry(index).or_insert_with(first).made.extend(made);
        })
    }

    pub(super) fn undo(&self, file: &mut File, fixed: &FileFixes) {
        self.reread(file, &fixed.original);
        file.edited = None;
    }

    pub(super) fn reread(&self, file: &mut File, text: &str) {
        // The objects of a target's source are in the target's output.
        if !file.is_skipped {
            let item = |it| Item::of(placed(it, file.target()), self.selection, &file.variables);
            let mut items = files::written_in(text, &item);
            items.retain(|(place, _)| {
                !file.rendered.as_ref().is_some_and(|it| it.is_left_out(place))
            });
            file.items = items;
        }
    }
}
