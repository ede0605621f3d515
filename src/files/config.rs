//! The config file. An error has the file, and the line where there is one.

use std::fmt::Display;
use std::path::Path;

use serde_json::Value;

use super::{Locator, Place, parse_documents, read_text};
use crate::argo::FieldPath;
use crate::policy::{Config, FullConfig};
use crate::report::{Location, Notice};

/// The config, and the text that it was read from.
pub fn read_config(path: &Path) -> Result<(Config, String), Notice> {
    read_full_config(path).map(|(full, text)| (full.config, text))
}

pub(crate) fn read_full_config(path: &Path) -> Result<(FullConfig, String), Notice> {
    let file = path.to_string_lossy();
    let refused =
        |cause: &dyn Display| Notice::in_file(&file, format!("cannot read the config: {cause}"));
    let text = read_text(path).map_err(|error| refused(&error))?.text;
    let value = match parse_documents(&text).map_err(|error| refused(&error))?.as_mut_slice() {
        [] => Value::Null,
        [only] => only.take(),
        _ => return Err(refused(&"it has more than one YAML document")),
    };
    let config = FullConfig::from_value(&value).map_err(|error| {
        let top = Place { document: 0, within: FieldPath::default() };
        let position = Locator::new(&text).position(&top, &error.path);
        let location = Some(Location { file: file.to_string(), position });
        Notice { location, message: format!("invalid config: {error}") }
    })?;
    Ok((config, text))
}
