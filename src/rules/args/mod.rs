//! Args: what templates declare and use, and what callers pass.

pub mod arg_blank;
pub mod arg_conflict;
pub mod arg_missing;
pub mod arg_undeclared;
pub mod arg_unused;
pub mod field_ref_invalid;
mod passed;
mod spelling;
