//! The flags that say how to judge, and the config file behind them.

use std::path::{Path, PathBuf};

use jiff::Timestamp;
use jiff::tz::Offset;
use serde_json::Value;

use crate::argo::{FieldPath, Version};
use crate::files::{Locator, Place, parse_documents, read_text};
use crate::policy::{Config, Judge};
use crate::report::{Location, Notice};

#[derive(Debug, clap::Args)]
pub struct PolicyArgs {
    /// The version of Argo Rollouts in your clusters. Without it, what depends on it only warns
    #[arg(long, value_name = "X.Y.Z", env = "ROLLOUT_GUARD_ARGO_VERSION")]
    pub argo_version: Option<Version>,

    /// The config file: levels, overrides and defaults
    #[arg(long, value_name = "FILE", env = "ROLLOUT_GUARD_CONFIG")]
    pub config: Option<PathBuf>,
}

impl PolicyArgs {
    pub fn config(&self) -> Result<Config, Notice> {
        self.config.as_deref().map_or_else(|| Ok(Config::default()), read_config)
    }

    pub fn judge<'a>(&self, config: &'a Config) -> Judge<'a> {
        let today = Offset::UTC.to_datetime(Timestamp::now()).date();
        Judge { config, version: self.argo_version.into(), today }
    }
}

/// The error has the file, and the line where there is one.
pub fn read_config(path: &Path) -> Result<Config, Notice> {
    let file = path.to_string_lossy();
    let refused = |cause: &dyn std::fmt::Display| {
        Notice::in_file(&file, format!("cannot read the config: {cause}"))
    };
    let text = read_text(path).map_err(|error| refused(&error))?.text;
    let value = match parse_documents(&text).map_err(|error| refused(&error))?.as_mut_slice() {
        [] => Value::Null,
        [only] => only.take(),
        _ => return Err(refused(&"it has more than one YAML document")),
    };
    Config::from_value(&value).map_err(|error| {
        let top = Place { document: 0, within: FieldPath::default() };
        let position = Locator::new(&text).position(&top, &error.path);
        let location = Some(Location { file: file.to_string(), position });
        Notice { location, message: format!("invalid config: {error}") }
    })
}
