//! Reading the config file. A mistake names its place and the nearest valid word.

use std::collections::BTreeMap;

use serde_json::Value;

use super::selector::{Operator, Requirement};
use super::{Config, Defaults, Exempt, Mode, Override, Selector, StaleRetry};
use crate::argo::FieldPath;
use crate::rules::{Level, RULES, Rule};
use crate::text::{near_miss, nearest, quoted};

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{}{cause}", if path.segments().is_empty() { String::new() } else { format!("{path}: ") })]
pub struct ConfigError {
    pub path: FieldPath,
    pub cause: String,
}

type Result<T> = std::result::Result<T, ConfigError>;

impl Config {
    /// From the file's one YAML document. What is absent or null keeps its default.
    pub fn from_value(value: &Value) -> Result<Self> {
        let root = Node { value, path: FieldPath::default() };
        let [mode, exempt, rules, overrides, unwaivable, defaults, stale_retry] = root.fields([
            "mode",
            "exempt",
            "rules",
            "overrides",
            "unwaivable",
            "defaults",
            "staleRetry",
        ])?;
        let [users, groups] = exempt.fields(["users", "groups"])?;
        let [failure_limit, backoff_limit, progress_deadline_abort] =
            defaults.fields(["failureLimit", "backoffLimit", "progressDeadlineAbort"])?;
        let base = Self::default();
        Ok(Self {
            mode: mode.or(base.mode, |mode| mode.one_of("mode", Mode::ALL, Mode::name))?,
            exempt: Exempt { users: users.list(Node::text)?, groups: groups.list(Node::text)? },
            rules: rules.levels()?,
            overrides: overrides.list(Node::override_)?,
            unwaivable: unwaivable
                .or(base.unwaivable, |ids| ids.list(|id| id.rule_id(&id.text()?)))?,
            defaults: Defaults {
                failure_limit: failure_limit.or(base.defaults.failure_limit, Node::switch)?,
                backoff_limit: backoff_limit.or(base.defaults.backoff_limit, Node::switch)?,
                progress_deadline_abort: progress_deadline_abort
                    .or(base.defaults.progress_deadline_abort, Node::switch)?,
            },
            stale_retry: stale_retry.or(base.stale_retry, |it| {
                it.one_of("choice", StaleRetry::ALL, StaleRetry::name)
            })?,
        })
    }
}

/// A value and its place in the file.
struct Node<'a> {
    value: &'a Value,
    path: FieldPath,
}

impl<'a> Node<'a> {
    fn error<T>(&self, cause: impl Into<String>) -> Result<T> {
        Err(ConfigError { path: self.path.clone(), cause: cause.into() })
    }

    /// The nearest word to one that is no misspelling misleads, so a short list is given whole.
    fn unknown<T>(&self, what: &str, word: &str, valid: &[&str]) -> Result<T> {
        let words = || valid.iter().copied();
        let nearest = nearest(word, words()).unwrap_or_default();
        let is_far = near_miss(word, words()).is_none() && !word.starts_with(nearest);
        let all = if is_far && valid.len() < 10 {
            format!(", of {}", valid.join(", "))
        } else {
            String::new()
        };
        let word = quoted(word);
        self.error(format!("unknown {what} {word}; the nearest valid one is \"{nearest}\"{all}"))
    }

    fn or<T>(&self, default: T, read: impl FnOnce(&Self) -> Result<T>) -> Result<T> {
        if self.value.is_null() { Ok(default) } else { read(self) }
    }

    fn entries(&self) -> Result<Vec<(&'a str, Self)>> {
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Object(map) => {
                Ok(map.keys().map(|key| (key.as_str(), self.child(key))).collect())
            }
            _ => self.error("expected a map"),
        }
    }

    fn child(&self, key: &str) -> Self {
        Self { value: &self.value[key], path: self.path.clone().key(key.to_owned()) }
    }

    fn fields<const N: usize>(&self, keys: [&str; N]) -> Result<[Self; N]> {
        match self.entries()?.into_iter().find(|(key, _)| !keys.contains(key)) {
            Some((key, node)) => node.unknown("key", key, &keys),
            None => Ok(keys.map(|key| self.child(key))),
        }
    }

    fn list<T>(&self, read: impl Fn(&Self) -> Result<T>) -> Result<Vec<T>> {
        let item = |(index, value)| read(&Self { value, path: self.path.clone().index(index) });
        match self.value {
            Value::Null => Ok(Vec::new()),
            Value::Array(items) => items.iter().enumerate().map(item).collect(),
            _ => self.error("expected a list"),
        }
    }

    fn text(&self) -> Result<String> {
        match self.value {
            Value::String(text) => Ok(text.clone()),
            Value::Null => self.error("this is required"),
            _ => self.error("expected text; put it in quotes"),
        }
    }

    fn switch(&self) -> Result<bool> {
        match self.value {
            Value::Bool(is_on) => Ok(*is_on),
            Value::String(text) if matches!(text.as_str(), "on" | "true") => Ok(true),
            Value::String(text) if matches!(text.as_str(), "off" | "false") => Ok(false),
            _ => self.error("expected true or false"),
        }
    }

    fn one_of<T: Copy, const N: usize>(
        &self,
        what: &str,
        all: [T; N],
        name: fn(T) -> &'static str,
    ) -> Result<T> {
        let word = match self.value {
            Value::String(word) => word,
            // YAML 1.1, and so Helm, reads a bare `off` as false.
            Value::Bool(false) => "off",
            _ => return self.error(format!("expected one of {}", all.map(name).join(", "))),
        };
        let found = all.into_iter().find(|choice| name(*choice) == word);
        found.map_or_else(|| self.unknown(what, word, &all.map(name)), Ok)
    }

    fn rule_id(&self, id: &str) -> Result<&'static str> {
        let ids = || Vec::from_iter(RULES.iter().map(|rule| rule.id));
        Rule::find(id).map_or_else(|| self.unknown("rule", id, &ids()), |rule| Ok(rule.id))
    }

    fn levels(&self) -> Result<BTreeMap<&'static str, Level>> {
        let level = |(id, node): (&str, Self)| {
            Ok((node.rule_id(id)?, node.one_of("level", Level::ALL, Level::name)?))
        };
        self.entries()?.into_iter().map(level).collect()
    }

    fn override_(&self) -> Result<Override> {
        let [selector, rules] = self.fields(["namespaceSelector", "rules"])?;
        if selector.value.is_null() {
            return selector.error("this is required; {} selects every namespace");
        }
        let [labels, expressions] = selector.fields(["matchLabels", "matchExpressions"])?;
        let mut requirements = expressions.list(Self::requirement)?;
        for (key, value) in labels.entries()? {
            requirements.push(Requirement {
                key: key.into(),
                operator: Operator::In,
                values: vec![value.text()?],
            });
        }
        Ok(Override { namespace_selector: Selector(requirements), rules: rules.levels()? })
    }

    fn requirement(&self) -> Result<Requirement> {
        let [key, operator, listed] = self.fields(["key", "operator", "values"])?;
        let operator = operator.one_of("operator", Operator::ALL, Operator::name)?;
        let values = listed.list(Self::text)?;
        match (matches!(operator, Operator::In | Operator::NotIn), values.is_empty()) {
            (true, true) => listed.error(format!("{} needs at least one value", operator.name())),
            (false, false) => listed.error(format!("{} takes no values", operator.name())),
            _ => Ok(Requirement { key: key.text()?, operator, values }),
        }
    }
}
