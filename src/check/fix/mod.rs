//! `--fix` and `--diff`.

mod converge;
mod fixes;
mod outcome;
mod patch;
mod prove;
mod source_edit;
mod wanted;

pub use fixes::Fixes;
