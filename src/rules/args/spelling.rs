//! Which arg a misspelt name stands for. Comparing names is costly, so all of it is bounded.

use std::collections::BTreeMap;

use crate::argo::Site;
use crate::rules::RunScope;
use crate::text::near_miss;

const MAX_CANDIDATES: usize = 64;
const MAX_NAME_LENGTH: usize = 48;
/// A block with more undeclared args than this passes them on purpose.
const MAX_STRAYS: usize = 8;

pub(super) fn meant<'a>(name: &str, declared: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let is_close = |it: &&str| it.len() <= MAX_NAME_LENGTH && it.len().abs_diff(name.len()) <= 2;
    near_miss(name, declared.take(MAX_CANDIDATES).filter(is_close))
}

/// Each undeclared arg of the caller that is a near miss of a declared one which it does not pass.
pub(super) fn misspellings<'a>(run: &RunScope<'a>, site: &Site<'a>) -> BTreeMap<&'a str, &'a str> {
    let passed = || site.args.iter().map(|arg| arg.name.as_str());
    let strays = passed().filter(|name| run.args.get(name).is_none());
    if !(1..=MAX_STRAYS).contains(&strays.clone().count()) {
        return BTreeMap::new();
    }
    let declared = run.args.iter().map(|(name, _)| name).take(MAX_CANDIDATES);
    let left_out: Vec<&str> = declared.filter(|name| passed().all(|it| it != *name)).collect();
    strays.filter_map(|name| Some((name, meant(name, left_out.iter().copied())?))).collect()
}
