//! Which phases one measurement of a metric can have.

use crate::argo::{Metric, ProviderKind};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Possible {
    Yes,
    Unknown,
    Never,
}

impl From<bool> for Possible {
    fn from(is_possible: bool) -> Self {
        if is_possible { Self::Yes } else { Self::Never }
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reach {
    pub pass: Possible,
    pub fail: Possible,
    pub inconclusive: Possible,
}

impl Reach {
    pub fn of(metric: &Metric) -> Self {
        let conditions = [&metric.success_condition, &metric.failure_condition];
        let written = conditions.iter().filter(|condition| !condition.is_empty()).count();
        let (fail, inconclusive) = match metric.provider.kind() {
            Some(ProviderKind::Job) => (Possible::Yes, Possible::Never),
            Some(ProviderKind::Kayenta) => {
                let threshold =
                    metric.provider.kayenta.as_ref().and_then(|kayenta| kayenta.threshold);
                (Possible::Yes, threshold.is_some_and(|t| t.marginal < t.pass).into())
            }
            Some(ProviderKind::Plugin) | None => (Possible::Unknown, Possible::Unknown),
            Some(_) => ((written > 0).into(), (written == 2).into()),
        };
        Self { pass: Possible::Yes, fail, inconclusive }
    }
}
