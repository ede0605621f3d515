//! A Rollout among its Services, routes and Deployment.

pub(super) mod destination_deleted;
pub(super) mod neighbour_not_found;
pub(super) mod route_mismatch;
pub(super) mod service_mismatch;
pub(super) mod service_taken;
mod stand_in;
pub(super) mod workload_mismatch;

use super::{Finding, Level};
use crate::argo::neighbour::{Around, Near, View};
use crate::argo::references::Reference;

const REFUSED: &str =
    "Argo marks the Rollout InvalidSpec and stops acting on it: no release, no scaling, no abort.";

fn found<'a, V: View>(around: Around<'a>, reference: &Reference<'a>) -> Option<Near<'a, V>> {
    around.in_namespace(reference.namespace).find(reference.kind, reference.name).found()
}

fn doubt_unless(is_certain: bool, finding: &mut Finding) {
    if !is_certain {
        finding.message +=
            "\nThis holds if the two, which stand apart in the files, are applied together.";
        finding.at_most(Level::Warn);
    }
}
