//! Why a write was admitted without a verdict that could have blocked it.

use super::route::Route;
use crate::admission::{CannotJudge, Decision, SkipRecord};
use crate::policy::Mode;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unchecked {
    TooLarge,
    Unreadable,
    /// No room for its body, or no turn at heavy work, in time.
    Busy,
    InternalError,
    ModeUnreadable,
    /// What a retry or a skip depends on could not be read.
    LookupFailed,
}

/// A decision, and whether it stands in for one that could not be made.
pub(super) struct Answer {
    pub decision: Decision,
    pub unchecked: Option<Unchecked>,
    pub skip: Option<Box<SkipRecord>>,
}

impl Unchecked {
    pub const ALL: [Self; 6] = [
        Self::TooLarge,
        Self::Unreadable,
        Self::Busy,
        Self::InternalError,
        Self::ModeUnreadable,
        Self::LookupFailed,
    ];

    pub fn name(self) -> &'static str {
        match self {
            Self::TooLarge => "too_large",
            Self::Unreadable => "unreadable",
            Self::Busy => "busy",
            Self::InternalError => "internal_error",
            Self::ModeUnreadable => "mode_unreadable",
            Self::LookupFailed => "lookup_failed",
        }
    }
}

impl Answer {
    pub fn of(mode: Mode, result: Result<Decision, CannotJudge>) -> Self {
        let unchecked = result.as_ref().err().map(|cause| match cause.is_too_large() {
            true => Unchecked::TooLarge,
            false => Unchecked::Unreadable,
        });
        let decision = result.unwrap_or_else(|cause| Decision::unchecked(mode, &cause));
        Self { decision, unchecked, skip: None }
    }

    pub fn busy(route: Route) -> Self {
        let cause = "other large objects kept the server busy until its time was up";
        Self::without_judging(route, Unchecked::Busy, cause)
    }

    pub fn internal_error(route: Route) -> Self {
        let cause = "there was an internal error; please report it";
        Self::without_judging(route, Unchecked::InternalError, cause)
    }

    pub fn without_judging(route: Route, reason: Unchecked, cause: &str) -> Self {
        let notice = match route {
            Route::Validate => format!("admitted this object unchecked: {cause}"),
            Route::Mutate => format!("added no defaults to this object: {cause}"),
        };
        let decision = Decision { notices: vec![notice], ..Decision::default() };
        Self { decision, unchecked: Some(reason), skip: None }
    }
}
