//! `--fix` and `--diff`.

mod converge;
mod fixes;
mod outcome;
mod patch;
mod wanted;

pub use fixes::Fixes;
