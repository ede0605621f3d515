//! `--var`.

use std::sync::Arc;

use crate::files::Variables;

#[derive(Debug, clap::Args)]
pub struct VariableArgs {
    /// The value of a ${NAME} in the files; repeat it for each variable
    #[arg(long = "var", value_name = "NAME=VALUE", value_parser = name_and_value)]
    variables: Vec<(String, String)>,
}

impl VariableArgs {
    pub fn given(&self) -> Arc<Variables> {
        Arc::new(self.variables.iter().cloned().collect())
    }
}

fn name_and_value(text: &str) -> Result<(String, String), &'static str> {
    let (name, value) = text.split_once('=').ok_or("write it as NAME=VALUE")?;
    if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
        return Err("a variable's name has only letters, digits and _");
    }
    Ok((name.to_owned(), value.to_owned()))
}
