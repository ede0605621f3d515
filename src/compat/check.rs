use super::policy::Judge;
use crate::check::{Checker, Fixes, Input, Selection};
use crate::report::Report;
use crate::rules::Level;

#[derive(Clone, Copy)]
pub struct Check<'a> {
    pub selection: Selection<'a>,
    pub judge: Judge<'a>,
    pub lowest: Level,
}

impl Check<'_> {
    pub fn report(&self, input: &Input) -> Report {
        self.checker().report(input).report
    }

    pub fn fix(&self, input: &mut Input) -> Fixes {
        self.checker().fix(input)
    }

    pub fn write(&self, fixes: Fixes, input: &mut Input) -> Report {
        self.checker().write(fixes, input).report
    }

    fn checker(&self) -> Checker<'_> {
        Checker { selection: self.selection, engine: self.judge.engine(), lowest: self.lowest }
    }
}
