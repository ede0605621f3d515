//! Kubernetes label selectors, for namespaces.

use kube::core::{Expression, SelectorExt};
use serde::Deserialize;

use super::ConfigError;
use crate::argo::{FieldPath, Labels};

/// All of its requirements must hold, so an empty one matches everything.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Selector(kube::core::Selector);

impl Selector {
    pub fn matches(&self, labels: &Labels) -> bool {
        self.0.matches(labels)
    }

    /// Whether the labels that are not known could not change the answer.
    pub(crate) fn is_decided_by(&self, labels: &Labels, is_known: impl Fn(&str) -> bool) -> bool {
        let (known, unknown): (Vec<_>, Vec<_>) = self.0.clone().into_iter().partition(|it| {
            let (Expression::In(key, _)
            | Expression::NotIn(key, _)
            | Expression::Equal(key, _)
            | Expression::NotEqual(key, _)
            | Expression::Exists(key)
            | Expression::DoesNotExist(key)) = it;
            is_known(key)
        });
        unknown.is_empty() || known.iter().any(|it| !it.matches(labels))
    }
}

/// As it is written. k8s-openapi's type passes over a misspelt key, and would then select everything.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
pub(super) struct LabelSelector {
    match_labels: Labels,
    match_expressions: Vec<Requirement>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Requirement {
    key: String,
    operator: Operator,
    #[serde(default)]
    values: Vec<String>,
}

#[derive(Debug, Deserialize)]
#[serde(rename = "operator")]
enum Operator {
    In,
    NotIn,
    Exists,
    DoesNotExist,
}

impl LabelSelector {
    /// `path` is its place in the config.
    pub fn checked(self, path: &FieldPath) -> Result<Selector, ConfigError> {
        let mut selector = kube::core::Selector::from_iter(self.match_labels);
        for (index, requirement) in self.match_expressions.into_iter().enumerate() {
            let path = path.clone().at("matchExpressions").index(index).at("values");
            selector.extend(requirement.checked().map_err(|cause| ConfigError { path, cause })?);
        }
        Ok(Selector(selector))
    }
}

impl Requirement {
    fn checked(self) -> Result<Expression, String> {
        let Self { key, operator, values } = self;
        match (&operator, values.is_empty()) {
            (Operator::In, false) => Ok(Expression::In(key, values.into_iter().collect())),
            (Operator::NotIn, false) => Ok(Expression::NotIn(key, values.into_iter().collect())),
            (Operator::Exists, true) => Ok(Expression::Exists(key)),
            (Operator::DoesNotExist, true) => Ok(Expression::DoesNotExist(key)),
            (_, true) => Err(format!("{operator:?} needs at least one value")),
            (_, false) => Err(format!("{operator:?} takes no values")),
        }
    }
}
