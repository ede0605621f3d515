//! The names of a metric's Jobs: `<uid of the run>.<metric>.<n>`, in at most 63 characters.

use crate::argo::{Controller, Version};

/// What the uid and the two dots leave for the metric's name and the Job's number.
const ROOM: usize = 63 - 36 - 2;

/// The longest metric name that fits whole in the name of its `nth` Job.
pub fn room_for_name(nth: u64) -> usize {
    ROOM.saturating_sub(nth.checked_ilog10().unwrap_or(0) as usize + 1)
}

/// The part of a metric's name that goes into the name of its `nth` Job.
pub fn name_part<'a>(metric: &'a str, nth: u64, controller: &Controller) -> &'a str {
    let room = room_for_name(nth);
    let is_cut = metric.len() > room && controller.is_at_least(Version::V1_9);
    metric.get(..room).filter(|_| is_cut).unwrap_or(metric)
}
