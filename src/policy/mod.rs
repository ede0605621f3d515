//! What a platform team decides: levels, modes, waivers, defaults and the ratchet.

mod config;
mod config_file;
mod defaults;
mod judge;
mod ratchet;
mod selector;
mod waiver;

pub use config::{Config, Defaults, Exempt, MODE_LABEL, Mode, Override, StaleRetry};
pub use config_file::ConfigError;
pub use defaults::{AddedDefault, defaults_for};
pub use judge::{Judge, Judgement, Waived};
pub use ratchet::{cap_for_admission, ratchet};
pub use selector::Selector;
