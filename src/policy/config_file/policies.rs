//! The keys of organisation policy.

use std::collections::HashSet;
use std::time::Duration;

use regex::Regex;
use serde::Deserialize;
use serde_json::Value;

use super::read::{ConfigError, unknown};
use super::words::{ExemptKeys, RuleId};
use crate::argo::{FieldPath, GoDuration, Kind, ProviderKind};
use crate::policy::organisation::{Policy, WaiverTerms};
use crate::policy::selector::LabelSelector;
use crate::rules::policy::{Allowed, Demands, RequiredTemplate, Tier};
use crate::rules::{Level, Rule, lasting_name};
use crate::text::{printable, quoted};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct WaiverKeys {
    reason_pattern: Option<ReasonPattern>,
    max_days: Option<u32>,
}

impl From<WaiverKeys> for WaiverTerms {
    fn from(keys: WaiverKeys) -> Self {
        Self { reason_pattern: keys.reason_pattern.map(|it| it.0), max_days: keys.max_days }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct PolicyKeys {
    name: Word,
    namespace_selector: Option<LabelSelector>,
    level: Option<PolicyLevel>,
    message: Option<String>,
    #[serde(default)]
    templates: Vec<TemplateKeys>,
    #[serde(default)]
    exposure: Vec<TierKeys>,
    failure_limit_at_most: Option<u32>,
    providers: Option<Vec<ProviderWord>>,
    addresses: Option<Vec<AddressPattern>>,
    job_images: Option<Vec<ImagePattern>>,
    #[serde(default)]
    deny: Vec<RuleId>,
    skips: Option<SkipKeys>,
}

pub(super) fn checked(policies: Vec<PolicyKeys>) -> Result<Vec<Policy>, ConfigError> {
    let mut names = HashSet::new();
    let check = |(index, keys): (usize, PolicyKeys)| {
        let path = FieldPath::of("policies").index(index);
        if !names.insert(keys.name.0.clone()) {
            let cause = format!("an earlier policy is named {} too", quoted(&keys.name.0));
            return Err(ConfigError { path: path.at("name"), cause });
        }
        keys.checked(&path)
    };
    policies.into_iter().enumerate().map(check).collect()
}

impl PolicyKeys {
    fn checked(self, path: &FieldPath) -> Result<Policy, ConfigError> {
        let selector =
            self.namespace_selector.map(|it| it.checked(&path.clone().at("namespaceSelector")));
        let name = lasting_name(&self.name.0);
        let demands = Demands {
            policy: name,
            templates: self.templates.into_iter().map(Into::into).collect(),
            exposure: self.exposure.into_iter().map(Into::into).collect(),
            failure_limit: self.failure_limit_at_most,
            providers: self.providers.map(|all| all.into_iter().map(|it| it.0).collect()),
            addresses: self.addresses.map(|all| all.into_iter().map(|it| it.0).collect()),
            job_images: self.job_images.map(|all| all.into_iter().map(|it| it.0).collect()),
        };
        let lines =
            |text: String| text.trim().lines().map(printable).collect::<Vec<_>>().join("\n");
        Ok(Policy {
            name,
            selector: selector.transpose()?,
            level: if matches!(self.level, Some(PolicyLevel::Warn)) {
                Level::Warn
            } else {
                Level::Deny
            },
            message: self.message.map(lines).filter(|message| !message.is_empty()),
            demands,
            deny: self.deny.iter().filter_map(|id| Rule::find(id.0)).collect(),
            skips: self.skips.map(|skips| skips.allow.into()),
        })
    }
}

#[derive(Deserialize)]
#[serde(rename = "level", rename_all = "lowercase")]
enum PolicyLevel {
    Deny,
    Warn,
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct SkipKeys {
    allow: ExemptKeys,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct TemplateKeys {
    name: Word,
    #[serde(default)]
    cluster_scope: bool,
    #[serde(default)]
    settable_args: Vec<String>,
}

impl From<TemplateKeys> for RequiredTemplate {
    fn from(keys: TemplateKeys) -> Self {
        let kind =
            if keys.cluster_scope { Kind::ClusterAnalysisTemplate } else { Kind::AnalysisTemplate };
        Self { kind, name: keys.name.0, settable_args: keys.settable_args }
    }
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct TierKeys {
    at_most: Weight,
    until_analysed_for: Option<Length>,
}

impl From<TierKeys> for Tier {
    fn from(keys: TierKeys) -> Self {
        let until_analysed_for = keys.until_analysed_for.map_or(Duration::ZERO, |it| it.0);
        Self { at_most: keys.at_most.0, until_analysed_for }
    }
}

/// A value that is checked as it is read, so that an error has its place.
macro_rules! checked {
    ($name:ident($inner:ty) from $written:ty = $as:literal, $check:expr) => {
        #[derive(Deserialize)]
        #[serde(try_from = $as)]
        struct $name($inner);

        impl TryFrom<$written> for $name {
            type Error = String;

            fn try_from(written: $written) -> Result<Self, String> {
                $check(written).map(Self)
            }
        }
    };
}

checked!(Word(String) from String = "String", word);
checked!(Weight(u32) from Value = "Value", weight);
checked!(Length(Duration) from Value = "Value", length);
checked!(ReasonPattern(Regex) from String = "String", reason_pattern);
checked!(ProviderWord(ProviderKind) from String = "String", provider);
checked!(AddressPattern(Allowed) from String = "String", |it: String| Allowed::address(&it));
checked!(ImagePattern(Allowed) from String = "String", |it: String| Allowed::image(&it));

fn word(text: String) -> Result<String, String> {
    let is_plain = !text.trim().is_empty() && printable(&text) == text;
    is_plain.then_some(text).ok_or_else(|| "expected a name, on one line".into())
}

fn weight(written: Value) -> Result<u32, String> {
    match written.as_i64() {
        Some(percent @ 0..=100) => Ok(percent as u32),
        Some(other) => Err(format!("expected a share of traffic from 0 to 100, not {other}")),
        None => Err("expected a whole number from 0 to 100, with no % sign or quotes".into()),
    }
}

fn length(written: Value) -> Result<Duration, String> {
    match written.as_str().map(GoDuration::parse) {
        Some(GoDuration::Known(length)) => Ok(length),
        _ => Err("expected a duration with a unit of s, m or h, such as 10m".into()),
    }
}

fn reason_pattern(text: String) -> Result<Regex, String> {
    Regex::new(&text).map_err(|error| {
        let error = error.to_string();
        let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
        format!("this is no regular expression: {}", printable(cause))
    })
}

fn provider(key: String) -> Result<ProviderKind, String> {
    let known = ProviderKind::ALL.into_iter().find(|kind| kind.key() == key);
    known.ok_or_else(|| unknown("provider", &key, &ProviderKind::ALL.map(ProviderKind::key)))
}
