//! Ways past a gate that has not passed.

pub mod gate_skipped;
