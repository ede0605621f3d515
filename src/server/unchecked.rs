//! Why a write was admitted without a verdict that could have blocked it.

use super::route::Route;
use crate::admission::{Decision, Write};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Unchecked {
    TooLarge,
    Unreadable,
    /// No room for its body, or no turn at heavy work, in time.
    Busy,
    InternalError,
    ModeUnreadable,
    /// What a retry depends on could not be read.
    LookupFailed,
}

/// A decision, and whether it stands in for one that could not be made.
pub(super) struct Answer {
    pub decision: Decision,
    pub unchecked: Option<Unchecked>,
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

    /// The core's own reason, if it gave up on this write.
    pub fn by_the_core(write: &Write, decision: &Decision) -> Option<Self> {
        let gave_up = |notice: &String| notice.starts_with("admitted this object unchecked");
        decision.notices.iter().any(gave_up).then(|| match write {
            Write::Unreadable(it) if !it.cause.starts_with("it holds more than") => {
                Self::Unreadable
            }
            _ => Self::TooLarge,
        })
    }
}

impl Answer {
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
        Self { decision, unchecked: Some(reason) }
    }
}
