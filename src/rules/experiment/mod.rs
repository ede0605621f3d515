//! Experiments, stand-alone and as canary steps.

pub mod experiment_outruns_analysis;
