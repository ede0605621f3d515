//! The words for a waiver, which text, JSON and HTML share.

use super::table::aligned;
use crate::engine::{Void, Waiver};
use crate::text::printable;

pub fn status(waiver: &Waiver) -> &'static str {
    match waiver.void {
        None => "active",
        Some(Void::Unused) => "unused",
        Some(Void::Expired(_)) => "expired",
        Some(_) => "invalid",
    }
}

/// Why it is invalid.
pub fn problem(waiver: &Waiver) -> Option<&'static str> {
    match waiver.void? {
        Void::UnknownRule => Some("no such rule"),
        Void::Unwaivable => Some("the rule is unwaivable"),
        Void::NoReason => Some("no reason given"),
        Void::BadDate => Some("the date is not YYYY-MM-DD"),
        Void::WrongReason => Some("the reason does not match reasonPattern"),
        Void::TooLong => Some("it does not expire within maxDays"),
        Void::Expired(_) | Void::Unused => None,
    }
}

pub fn expiry(waiver: &Waiver) -> String {
    let undated = if waiver.void == Some(Void::BadDate) { "?" } else { "no end" };
    waiver.last_day.map_or_else(|| undated.to_owned(), |day| day.to_string())
}

pub fn table(waivers: &[Waiver]) -> String {
    let row = |waiver: &Waiver| {
        let problem = problem(waiver).map(|it| format!(": {it}")).unwrap_or_default();
        [
            waiver.object.to_string(),
            printable(&waiver.rule).into_owned(),
            format!("{}{problem}", status(waiver)),
            expiry(waiver),
            printable(&waiver.reason).into_owned(),
        ]
    };
    let titles = ["WAIVER ON", "RULE", "STATUS", "UNTIL", "REASON"].map(String::from);
    aligned(std::iter::once(titles).chain(waivers.iter().map(row)))
}
