//! What an organisation demands. These rules take parameters, and their burden of proof is
//! reversed: what cannot be shown to meet a demand does not meet it.

pub mod exposed_before_analysis;
pub mod failure_limit_too_high;
pub mod provider_not_allowed;
pub mod required_template;

mod allowed;
mod change;
mod demands;
mod overexposure;
mod plays;
mod unknown;

pub(crate) use allowed::Allowed;
pub(crate) use change::broken_by_template;
pub(crate) use demands::{Demands, RequiredTemplate, Tier};
pub(crate) use unknown::{first_rule, unjudged};
