//! Where programs and files are.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};

use super::run;

pub fn repository(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(path)
}

/// A path in the optional reference data beside the repository. Says so if it is not there.
pub fn shared(path: &str) -> Option<PathBuf> {
    let found = Some(repository("../shared").join(path)).filter(|path| path.exists());
    if found.is_none() {
        eprintln!("../shared/{path} is not there, so it is not used");
    }
    found
}

/// A program that `hack/tools.sh` finds or installs. Without it the test fails.
pub fn tool(name: &'static str) -> Command {
    static PATHS: Mutex<BTreeMap<&str, String>> = Mutex::new(BTreeMap::new());
    let mut paths = PATHS.lock().unwrap_or_else(PoisonError::into_inner);
    let path = paths.entry(name).or_insert_with(|| {
        run(Command::new(repository("hack/tools.sh")).arg(name), "").ok().stdout
    });
    local(Command::new(path.trim_end()))
}

/// A program that is killed when its `Child::stdin` closes, even if this process is killed first.
pub fn tethered(program: &str) -> Command {
    let mut command = local(Command::new(repository("hack/tether.sh")));
    command.arg(program).stdin(Stdio::piped());
    command
}

/// Everything is on loopback, so a developer's proxy must not be asked.
pub(super) fn local(mut command: Command) -> Command {
    for variable in ["HTTP_PROXY", "HTTPS_PROXY", "ALL_PROXY"] {
        command.env_remove(variable).env_remove(variable.to_lowercase());
    }
    command
}
