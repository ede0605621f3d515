//! The AdmissionReview that goes back.

use std::collections::{BTreeMap, BTreeSet};

use base64::prelude::{BASE64_STANDARD, Engine};
use json_patch::{AddOperation, Patch, PatchOperation, RemoveOperation};
use serde::Serialize;

use super::review::API_VERSION;
use super::{Decision, Outcome, Pardon, SkipRecord, message};
use crate::rules::{Edit, Level};
use crate::text::{printable, shortened};

/// Holds a reply with a finding or two.
const USUAL_LENGTH: usize = 1000;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a> {
    api_version: &'static str,
    kind: &'static str,
    response: Response<'a>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Response<'a> {
    uid: &'a str,
    allowed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    status: Option<Status>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    warnings: Vec<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch_type: Option<&'static str>,
    #[serde(skip_serializing_if = "Option::is_none")]
    patch: Option<String>,
    #[serde(skip_serializing_if = "BTreeMap::is_empty")]
    audit_annotations: BTreeMap<&'static str, String>,
}

#[derive(Serialize)]
struct Status {
    code: u16,
    reason: &'static str,
    message: String,
}

/// The JSON reply to the request with this `uid`.
pub fn response(uid: &str, decision: &Decision) -> Vec<u8> {
    response_with(uid, decision, None)
}

pub(crate) fn response_with(uid: &str, decision: &Decision, skip: Option<&SkipRecord>) -> Vec<u8> {
    // Always 403. On 422 or 409, `kubectl apply --force` and Flux delete the object.
    let status = (decision.outcome() == Outcome::Denied).then(|| Status {
        code: 403,
        reason: "Forbidden",
        message: message::denial(decision),
    });
    let patch = json_patch(&decision.patch);
    let mut audit_annotations = audit_annotations(decision);
    audit_annotations.extend(skip.map(|skip| ("gate-skipped", skip.annotation())));
    let response = Response {
        uid,
        allowed: status.is_none(),
        status,
        warnings: message::warnings(decision),
        patch_type: patch.as_ref().map(|_| "JSONPatch"),
        patch,
        audit_annotations,
    };
    let envelope = Envelope { api_version: API_VERSION, kind: "AdmissionReview", response };
    let mut json = Vec::with_capacity(USUAL_LENGTH);
    serde_json::to_writer(&mut json, &envelope).map(|()| json).unwrap_or_default()
}

fn json_patch(edits: &[Edit]) -> Option<String> {
    let operation = |edit: &Edit| {
        let path = edit.path.json_pointer().parse().ok()?;
        Some(match edit.value.clone() {
            Some(value) => PatchOperation::Add(AddOperation { path, value }),
            None => PatchOperation::Remove(RemoveOperation { path }),
        })
    };
    let operations: Vec<PatchOperation> = edits.iter().filter_map(operation).collect();
    let patch = Some(Patch(operations)).filter(|patch| !patch.is_empty())?;
    serde_json::to_vec(&patch).ok().map(|json| BASE64_STANDARD.encode(json))
}

/// The API server puts the webhook's name before each key.
fn audit_annotations(decision: &Decision) -> BTreeMap<&'static str, String> {
    if decision.outcome() == Outcome::Allowed && decision.waived.is_empty() {
        return BTreeMap::new();
    }
    let waivers: BTreeSet<String> = (decision.waived.iter())
        .map(|waived| {
            format!("{}: {}", waived.finding.rule.id, printable(&shortened(&waived.reason, 200)))
        })
        .take(100)
        .collect();
    let is_exempt = decision.waved == Some(Pardon::ByExemption);
    [
        ("outcome", decision.outcome().name().to_owned()),
        ("mode", decision.mode.name().to_owned()),
        ("denials", decision.rule_ids(Level::Deny)),
        ("warnings", decision.rule_ids(Level::Warn)),
        ("waivers", Vec::from_iter(waivers).join("; ")),
        ("exempt", if is_exempt { "true".to_owned() } else { String::new() }),
    ]
    .into_iter()
    .filter(|(_, value)| !value.is_empty())
    .collect()
}
