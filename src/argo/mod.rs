//! Lenient typed views of Argo's resources, and the values in them.
//!
//! A view holds only what the rules read. Unknown fields are passed over, and so are pod templates.

mod analysis_run;
mod args;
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
mod object;
mod object_ref;
mod path;
mod pattern;
mod placeholder;
mod probe;
pub mod provider;
mod replica_set;
pub mod rollout;
mod site;
pub mod strategy;
mod template;
mod version;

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
pub(crate) use object::{Parts, RolloutParts, Source, TemplateParts};
pub use object_ref::{Kind, ObjectRef};
pub use path::{FieldPath, Segment};
pub use pattern::Pattern;
pub(crate) use placeholder::arg_names;
pub use placeholder::{has_placeholder, placeholders};
pub(crate) use probe::{Found, probe};
pub use provider::{Provider, ProviderKind};
pub use replica_set::ReplicaSet;
pub use rollout::Rollout;
pub use site::{Site, SiteKind};
pub use template::{MetricRule, Template, TemplateRef};
pub use version::{ArgoVersion, Controller, Version, VersionError, VersionRange};
