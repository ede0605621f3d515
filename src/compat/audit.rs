use super::policy::Judge;
use crate::audit::{Inventory, report};
use crate::report::Report;
use crate::rules::Level;

#[derive(Clone, Copy)]
pub struct Audit<'a> {
    pub judge: Judge<'a>,
    pub lowest: Level,
}

impl Audit<'_> {
    pub fn report(&self, inventory: &Inventory) -> Report {
        report(inventory, self.judge.engine(), self.lowest)
    }
}
