//! The conditions that this thread surveyed lately. Teams copy them from each other, and an update
//! is judged beside the stored object, so most come again.

use std::cell::RefCell;
use std::hash::BuildHasher;
use std::rc::Rc;

use fnv::FnvBuildHasher;

use crate::argo::{Controller, Metric};
use crate::assess::Reach;
use crate::assess::survey::Results;

const SLOTS: usize = 256;
/// These two bound what a slot holds.
const MAX_LENGTH: usize = 200;
const MAX_SAMPLES: usize = 32;

thread_local! {
    /// A newcomer takes the slot of whatever has its hash.
    static RECENT: RefCell<[Option<Box<Surveyed>>; SLOTS]> =
        const { RefCell::new([const { None }; SLOTS]) };
}

struct Surveyed {
    success: Box<str>,
    failure: Box<str>,
    is_web: bool,
    /// It has been asked what the survey needed, and nothing else.
    controller: Controller,
    reach: Rc<Reach>,
}

/// [`Reach::by_conditions`], with the same effect on `controller`.
pub(super) fn reach_of(metric: &Metric, results: Results, controller: &Controller) -> Rc<Reach> {
    let (success, failure) = (&*metric.success_condition, &*metric.failure_condition);
    let (is_web, versions) = (metric.provider.web.is_some(), controller.versions());
    let index = FnvBuildHasher::default().hash_one((success, failure, versions.0)) as usize % SLOTS;
    RECENT.with_borrow_mut(|recent| {
        if let Some(known) = &recent[index]
            && (&*known.success, &*known.failure, known.is_web) == (success, failure, is_web)
            && known.controller.versions() == versions
            && known.reach.survey.as_ref().is_some_and(|it| it.results == results)
        {
            controller.recall(&known.controller);
            return Rc::clone(&known.reach);
        }
        let asked = controller.unasked();
        let reach = Rc::new(Reach::by_conditions(metric, results, &asked));
        controller.recall(&asked);
        let samples = reach.survey.as_ref().map_or(0, |it| it.samples.len());
        if success.len() + failure.len() <= MAX_LENGTH && samples <= MAX_SAMPLES {
            let (success, failure, reach) = (success.into(), failure.into(), Rc::clone(&reach));
            recent[index] =
                Some(Box::new(Surveyed { success, failure, is_web, controller: asked, reach }));
        }
        reach
    })
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::argo::{ArgoVersion, Version};

    #[test]
    fn a_recalled_survey_is_that_of_its_own_provider_and_versions() {
        let providers =
            [r#""prometheus":{"query":"up"}"#, r#""prometheus":{"query":"1"}"#, r#""web":{}"#];
        for condition in ["result[0] < 1", "default(result, 0) < 1", "first(result) < 1"] {
            for provider in providers.iter().chain(&providers) {
                let json = format!(
                    r#"{{"name":"m","successCondition":"{condition}","provider":{{{provider}}}}}"#
                );
                let metric = Metric::from_json(&json).unwrap();
                let by_version = |ask: fn(&Metric, Results, &Controller) -> Rc<Reach>| {
                    let answers = ArgoVersion::Unknown.answers(Version::OLDEST, |controller| {
                        ask(&metric, Results::of(&metric.provider, controller).unwrap(), controller)
                    });
                    format!("{answers:?}")
                };
                let fresh = by_version(|metric, results, controller| {
                    Rc::new(Reach::by_conditions(metric, results, controller))
                });
                assert_eq!([by_version(reach_of), by_version(reach_of)], [&*fresh; 2], "{json}");
            }
        }
    }
}
