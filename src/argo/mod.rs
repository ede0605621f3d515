//! Lenient typed views of Argo's resources, and the values in them.
//!
//! A view holds only what the rules read. Unknown fields are passed over, and so is most of a pod template.

mod analysis_run;
mod args;
mod beside;
pub(crate) mod details;
mod duration;
mod experiment;
mod field_ref;
mod lenient;
mod limit;
mod meaning;
mod merge;
mod metadata;
mod metric;
mod name;
#[allow(dead_code, unused_imports)]
pub(crate) mod neighbour;
mod object;
mod object_ref;
mod path;
mod pattern;
mod placeholder;
mod pod;
pub(crate) mod pod_fault;
mod pod_spec;
mod probe;
pub mod provider;
#[allow(dead_code)]
pub(crate) mod references;
mod replica_set;
pub mod rollout;
#[allow(dead_code)]
pub(crate) mod routers;
pub(crate) mod selector;
mod shape;
mod site;
mod sources;
pub mod strategy;
mod template;
pub(crate) mod uses;
mod variable;
mod version;
pub(crate) mod workload;

pub use analysis_run::{AnalysisRun, MetricResult, Phase};
pub use args::{Arg, ArgValue, Args};
pub use duration::{GoDuration, format_duration};
pub use experiment::{Experiment, ExperimentAnalysis, ExperimentSpec, PodSet};
pub use field_ref::FieldValue;
pub(crate) use lenient::TEXT_FIELDS;
pub use lenient::Unreadable;
pub use limit::{IntOrString, Limit};
pub use merge::{Lookup, Member, Merged, NoTemplates, Overlay, Templates, Unresolved};
pub use metadata::{Labels, Metadata, Owner, POD_HASH_LABEL, WAIVER_PREFIX};
pub use metric::Metric;
pub use name::{as_name_part, fits_in_a_name};
pub use object::Object;
pub(crate) use object::{Parts, RolloutParts, Source, StoredRolloutParts, TemplateParts};
pub use object_ref::{Kind, ObjectRef};
pub use path::{FieldPath, Segment};
pub use pattern::Pattern;
pub(crate) use placeholder::arg_names;
pub use placeholder::{has_placeholder, placeholders};
pub(crate) use probe::{Found, probe};
pub use provider::{Provider, ProviderKind};
pub use replica_set::ReplicaSet;
pub use rollout::Rollout;
pub(crate) use shape::is_unrendered;
pub use site::{Site, SiteKind};
pub use template::{MetricRule, Template, TemplateRef};
pub(crate) use variable::{has_variable, variables};
pub use version::{ArgoVersion, Controller, Version, VersionError, VersionRange};
