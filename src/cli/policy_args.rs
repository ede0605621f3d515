//! The flags that say how to judge, and the config file behind them.

use std::path::PathBuf;

use jiff::Timestamp;

use crate::argo::Version;
use crate::files::read_config;
use crate::policy::{Config, Judge};
use crate::report::Notice;

#[derive(Debug, clap::Args)]
pub struct PolicyArgs {
    /// The version of Argo Rollouts; audit looks it up. While it is unknown, what depends on it only warns
    #[arg(long, value_name = "X.Y.Z", env = "ROLLOUT_GUARD_ARGO_VERSION")]
    pub argo_version: Option<Version>,

    /// The config file: levels, overrides and defaults
    #[arg(long, value_name = "FILE", env = "ROLLOUT_GUARD_CONFIG")]
    pub config: Option<PathBuf>,
}

impl PolicyArgs {
    pub fn config(&self) -> Result<Config, Notice> {
        self.config
            .as_deref()
            .map_or_else(|| Ok(Config::default()), |path| Ok(read_config(path)?.0))
    }

    pub fn judge<'a>(&self, config: &'a Config) -> Judge<'a> {
        Judge::at(Timestamp::now(), config, self.argo_version.into())
    }
}
