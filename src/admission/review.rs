//! The API server's request, and what kind of write it is.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::size::check_size;
use crate::argo::{Kind, Metadata, Object, ObjectRef, Rollout, Template, Unreadable};
use crate::assess::retry::is_retry;
use crate::text::{printable, quoted, shortened};

pub(super) const API_VERSION: &str = "admission.k8s.io/v1";

#[derive(Debug, thiserror::Error)]
#[error("the body is no AdmissionReview: {0}")]
pub struct BadReview(String);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub enum Operation {
    Create,
    Update,
    Delete,
    #[default]
    #[serde(other)]
    Other,
}

impl Operation {
    pub fn name(self) -> &'static str {
        match self {
            Self::Create => "CREATE",
            Self::Update => "UPDATE",
            Self::Delete => "DELETE",
            Self::Other => "other",
        }
    }
}

/// The `request` of an AdmissionReview. Its objects stay unparsed until they are asked for.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Review<'a> {
    #[serde(borrow)]
    pub uid: Cow<'a, str>,
    #[serde(borrow, default)]
    kind: GroupKind<'a>,
    #[serde(default)]
    sub_resource: Option<String>,
    #[serde(borrow, default)]
    pub namespace: Cow<'a, str>,
    #[serde(borrow, default)]
    pub name: Cow<'a, str>,
    #[serde(default)]
    pub operation: Operation,
    #[serde(borrow, default)]
    pub user_info: UserInfo<'a>,
    #[serde(borrow, default)]
    pub(super) object: Option<&'a RawValue>,
    #[serde(borrow, default)]
    pub(super) old_object: Option<&'a RawValue>,
    #[serde(default)]
    dry_run: Option<bool>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
struct GroupKind<'a> {
    #[serde(borrow)]
    group: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
}

#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct UserInfo<'a> {
    #[serde(borrow)]
    pub username: Cow<'a, str>,
    pub groups: Vec<String>,
}

/// What a request does, as far as it concerns us.
#[derive(Debug)]
pub enum Write {
    /// Another kind or subresource, the controller's own write, or an object that Argo made or that
    /// is being deleted.
    NotJudged,
    Unreadable(Unreadable),
    /// A create, or an update of `stored`.
    Put {
        object: Object,
        stored: Option<Object>,
    },
    Retry(Arc<Rollout>),
    Delete(Arc<Template>),
}

impl<'a> Review<'a> {
    pub fn parse(body: &'a [u8]) -> Result<Self, BadReview> {
        #[derive(Deserialize)]
        #[serde(rename_all = "camelCase")]
        struct Envelope<'a> {
            #[serde(borrow)]
            api_version: Cow<'a, str>,
            #[serde(borrow)]
            kind: Cow<'a, str>,
            #[serde(borrow)]
            request: Review<'a>,
        }

        let bad = |cause: &dyn ToString| {
            BadReview(printable(&shortened(&cause.to_string(), 200)).into_owned())
        };
        let text = str::from_utf8(body).map_err(|error| bad(&error))?;
        let Envelope { api_version, kind, request } =
            serde_json::from_str(text).map_err(|error| bad(&error))?;
        if kind != "AdmissionReview" {
            Err(BadReview(format!("its kind is {}", quoted(&kind))))
        } else if api_version != API_VERSION {
            Err(BadReview(format!("its apiVersion is {}, not {API_VERSION}", quoted(&api_version))))
        } else if request.uid.is_empty() {
            Err(BadReview("request.uid is empty".into()))
        } else {
            Ok(request)
        }
    }

    /// `None` if it is not one of Argo Rollouts' kinds.
    pub fn kind(&self) -> Option<Kind> {
        Kind::from_name(&self.kind.kind).filter(|_| self.kind.group == Kind::GROUP)
    }

    pub fn is_dry_run(&self) -> bool {
        self.dry_run == Some(true)
    }

    pub fn write(&self) -> Write {
        self.read_write().unwrap_or_else(Write::Unreadable)
    }

    fn read_write(&self) -> Result<Write, Unreadable> {
        let Some(kind) = self.kind().filter(|kind| *kind != Kind::AnalysisRun) else {
            return Ok(Write::NotJudged);
        };
        let read = |raw: Option<&RawValue>| {
            let json = raw.map_or("null", RawValue::get);
            check_size(json)?;
            Object::from_json(kind, &self.namespace, json)
        };
        let is_going = |object: &Object| object.metadata().deletion_timestamp.is_some();
        Ok(match (self.operation, self.sub_resource.as_deref().unwrap_or_default()) {
            (Operation::Create, "") => match read(self.object)? {
                object if object.is_made_by_argo() => Write::NotJudged,
                object => Write::Put { object, stored: None },
            },
            // With no old object to compare, nothing shows that a problem is new.
            (Operation::Update, "") => match (read(self.object)?, read(self.old_object)?) {
                (object, stored)
                    if object.is_made_by_argo() || is_going(&stored) || is_going(&object) =>
                {
                    Write::NotJudged
                }
                (object, stored) => Write::Put { object, stored: Some(stored) },
            },
            (Operation::Update, "status") => match (read(self.object)?, read(self.old_object)?) {
                (Object::Rollout(new), Object::Rollout(old))
                    if is_retry(&old.status, &new.status)
                        && new.metadata.deletion_timestamp.is_none() =>
                {
                    Write::Retry(new)
                }
                _ => Write::NotJudged,
            },
            (Operation::Delete, "") if kind.is_template() => match read(self.old_object) {
                Ok(Object::Template(template)) => Write::Delete(template),
                _ => Write::NotJudged,
            },
            _ => Write::NotJudged,
        })
    }
}

impl Write {
    /// The template that it creates, changes or deletes.
    pub fn template(&self) -> Option<&Arc<Template>> {
        match self {
            Self::Put { object: Object::Template(template), .. } | Self::Delete(template) => {
                Some(template)
            }
            _ => None,
        }
    }

    pub fn metadata(&self) -> Option<&Metadata> {
        match self {
            Self::Put { object, .. } => Some(object.metadata()),
            Self::Retry(rollout) => Some(&rollout.metadata),
            Self::Delete(template) => Some(&template.metadata),
            Self::NotJudged | Self::Unreadable(_) => None,
        }
    }

    pub fn id(&self) -> Option<&ObjectRef> {
        match self {
            Self::Put { object, .. } => Some(object.id()),
            Self::Retry(rollout) => Some(&rollout.id),
            Self::Delete(template) => Some(&template.id),
            Self::NotJudged | Self::Unreadable(_) => None,
        }
    }
}
