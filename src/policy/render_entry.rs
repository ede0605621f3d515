//! An item of the config's `render` list. Only `check` and `simulate` read files, so only they use it.

use std::path::PathBuf;

use serde::Deserialize;

/// Paths start from the folder of the config file.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct RenderEntry {
    /// The folder of a chart or of a kustomization.
    pub path: PathBuf,
    #[serde(default)]
    pub values: Vec<PathBuf>,
    pub release: Option<String>,
    pub namespace: Option<String>,
}
