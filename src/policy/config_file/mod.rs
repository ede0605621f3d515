//! The keys of the config file. A new key is a field of [`ConfigFile`]: `read` gives it the
//! treatment of nulls, the place in errors and the suggestions.

mod policies;
mod read;
mod words;

use std::collections::BTreeMap;
use std::mem::take;

use serde::Deserialize;
use serde_json::Value;

use super::selector::LabelSelector;
use super::{Config, Defaults, FullConfig, Mode, Organisation, Override, RenderEntry, StaleRetry};
use crate::argo::FieldPath;
use crate::rules::Level;
use crate::text::printable;
use policies::{PolicyKeys, WaiverKeys};
use words::{ExemptKeys, RuleId};

pub use read::ConfigError;

impl Config {
    /// From the file's one YAML document. What is absent or null keeps its default.
    pub fn from_value(value: &Value) -> Result<Self, ConfigError> {
        Ok(FullConfig::from_value(value)?.config)
    }
}

impl FullConfig {
    pub fn from_value(value: &Value) -> Result<Self, ConfigError> {
        if value.get("config").is_some() {
            let cause =
                "only the chart's values have this key; a config file holds what is under it";
            return Err(ConfigError { path: FieldPath::of("config"), cause: cause.into() });
        }
        let mut file = read::from_value::<ConfigFile>(value)?;
        let organisation = Organisation {
            docs_url: file.docs_url.take().map(|url| printable(url.trim()).into_owned()),
            waivers: take(&mut file.waivers).into(),
            controller_users: take(&mut file.controller_users),
            policies: policies::checked(take(&mut file.policies))?,
        };
        let render = take(&mut file.render);
        Ok(Self { config: file.into_config()?, organisation, render })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct ConfigFile {
    #[serde(with = "ModeWord")]
    mode: Mode,
    exempt: ExemptKeys,
    rules: Levels,
    overrides: Vec<OverrideKeys>,
    unwaivable: Option<Vec<RuleId>>,
    defaults: DefaultsKeys,
    #[serde(with = "StaleRetryWord")]
    stale_retry: StaleRetry,
    docs_url: Option<String>,
    waivers: WaiverKeys,
    controller_users: Vec<String>,
    policies: Vec<PolicyKeys>,
    render: Vec<RenderEntry>,
}

impl ConfigFile {
    fn into_config(self) -> Result<Config, ConfigError> {
        let base = Config::default();
        let overrides = self.overrides.into_iter().enumerate();
        let overrides =
            overrides.map(|(index, keys)| keys.checked(FieldPath::of("overrides").index(index)));
        let ids = |ids: Vec<RuleId>| ids.into_iter().map(|id| id.0).collect();
        Ok(Config {
            mode: self.mode,
            exempt: self.exempt.into(),
            rules: self.rules.by_id(),
            overrides: overrides.collect::<Result<_, _>>()?,
            unwaivable: self.unwaivable.map_or(base.unwaivable, ids),
            defaults: self.defaults.or(base.defaults),
            stale_retry: self.stale_retry,
        })
    }
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct OverrideKeys {
    namespace_selector: Option<LabelSelector>,
    rules: Levels,
}

impl OverrideKeys {
    fn checked(self, path: FieldPath) -> Result<Override, ConfigError> {
        let path = path.at("namespaceSelector");
        let Some(selector) = self.namespace_selector else {
            let cause = "this is required; {} selects every namespace".to_owned();
            return Err(ConfigError { path, cause });
        };
        Ok(Override { namespace_selector: selector.checked(&path)?, rules: self.rules.by_id() })
    }
}

#[derive(Default, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
struct DefaultsKeys {
    failure_limit: Option<bool>,
    backoff_limit: Option<bool>,
    progress_deadline_abort: Option<bool>,
}

impl DefaultsKeys {
    fn or(self, base: Defaults) -> Defaults {
        Defaults {
            failure_limit: self.failure_limit.unwrap_or(base.failure_limit),
            backoff_limit: self.backoff_limit.unwrap_or(base.backoff_limit),
            progress_deadline_abort: self
                .progress_deadline_abort
                .unwrap_or(base.progress_deadline_abort),
        }
    }
}

#[derive(Default, Deserialize)]
struct Levels(BTreeMap<RuleId, RuleLevel>);

impl Levels {
    fn by_id(self) -> BTreeMap<&'static str, Level> {
        self.0.into_iter().map(|(id, level)| (id.0, level.0)).collect()
    }
}

#[derive(Deserialize)]
struct RuleLevel(#[serde(with = "LevelWord")] Level);

// An enum's `rename` is what an error calls its words.

#[derive(Deserialize)]
#[serde(remote = "Level", rename = "level", rename_all = "lowercase")]
enum LevelWord {
    Deny,
    Warn,
    Advice,
    Off,
}

#[derive(Deserialize)]
#[serde(remote = "Mode", rename = "mode", rename_all = "lowercase")]
enum ModeWord {
    Enforce,
    Warn,
    Audit,
    Off,
}

#[derive(Deserialize)]
#[serde(remote = "StaleRetry", rename = "choice", rename_all = "lowercase")]
enum StaleRetryWord {
    Deny,
    Repair,
    Warn,
}
