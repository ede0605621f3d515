//! The rules, one file each, and the engine that asks them.

mod engine;
mod finding;
mod fold;
mod rule;
mod scope;
mod versions;

mod conditions;
mod experiment;
mod limits;
mod retry;
mod rollout;
mod templates;
mod unknown_field;
pub(crate) mod waivers;

pub use crate::argo::SiteKind;
pub use engine::{Judged, TooLarge, judge, judge_change, judge_retry};
pub use finding::{Edit, Finding, Level, Subject, sort};
pub use fold::{fold_repeats, fold_repeats_among};
pub use rule::Rule;
pub use scope::ChangeScope;
pub use unknown_field::unknown_fields;

use finding::Reports;
pub(crate) use rollout::no_abort_on_deadline::analysis_waits_for_pods;
use rule::Check;
use scope::{ExperimentScope, MetricScope, RetryScope, RolloutScope, RunScope};

/// Every rule, in the order of the docs.
pub static RULES: &[&Rule] = &[
    &limits::cannot_fail::RULE,
    &limits::passes_without_success::RULE,
    &limits::cannot_pass::RULE,
    &limits::limit_not_a_number::RULE,
    &limits::invalid_metric::RULE,
    &limits::metric_never_ends::RULE,
    &limits::condition_ignored::RULE,
    &templates::duplicate_metric::RULE,
    &templates::template_not_found::RULE,
    &templates::template_cycle::RULE,
    &templates::template_breaks_user::RULE,
    &rollout::no_abort_on_deadline::RULE,
    &rollout::deadline_cuts_analysis::RULE,
    &experiment::experiment_outruns_analysis::RULE,
    &retry::stale_retry::RULE,
    &retry::retry_skips_analysis::RULE,
    &unknown_field::RULE,
    &conditions::condition_invalid::RULE,
    &conditions::condition_type_mismatch::RULE,
    &conditions::condition_constant::RULE,
    &conditions::no_condition::RULE,
    &conditions::conditions_disagree::RULE,
    &conditions::no_data_errors::RULE,
    &conditions::no_data_passes::RULE,
    &conditions::nan_fails::RULE,
    &conditions::only_first_series::RULE,
    &conditions::query_invalid::RULE,
    &conditions::query_not_scoped::RULE,
    &conditions::provider_misconfigured::RULE,
    &conditions::web_text_passes::RULE,
    &waivers::EXPIRED,
    &waivers::INVALID,
    &waivers::UNUSED,
];
