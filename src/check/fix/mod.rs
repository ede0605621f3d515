//! `--fix` and `--diff`.

mod converge;
mod fixes;
mod outcome;
mod wanted;

pub use fixes::Fixes;
