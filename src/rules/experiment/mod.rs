//! Experiments, stand-alone and as canary steps.

pub mod experiment_never_ends;
pub mod experiment_outruns_analysis;
pub mod experiment_pods_end_early;
pub mod invalid_experiment;
