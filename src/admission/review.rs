//! The API server's request, and what kind of write it is.

use std::borrow::Cow;
use std::sync::Arc;

use serde::Deserialize;
use serde_json::value::RawValue;

use super::size::{check_size, is_short};
use crate::argo::{
    Kind, Metadata, Object, ObjectRef, Parts, Rollout, RolloutParts, Source, StoredRolloutParts,
    Template, TemplateParts, Unreadable,
};
use crate::assess::retry::is_retry;
use crate::text::{printable, quoted, shortened};

pub(super) const API_VERSION: &str = "admission.k8s.io/v1";

#[derive(Debug, thiserror::Error)]
#[error("the body is no AdmissionReview: {0}")]
pub struct BadReview(String);

impl BadReview {
    fn because(cause: impl ToString) -> Self {
        Self(printable(&shortened(&cause.to_string(), 200)).into_owned())
    }
}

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

/// The `request` of an AdmissionReview.
#[derive(Debug, Deserialize)]
#[serde(from = "Request<'a, &'a RawValue>", bound(deserialize = "'de: 'a"))]
pub struct Review<'a> {
    pub uid: Cow<'a, str>,
    kind: Option<Kind>,
    sub_resource: Option<String>,
    pub namespace: Cow<'a, str>,
    pub name: Cow<'a, str>,
    pub operation: Operation,
    pub user_info: UserInfo<'a>,
    objects: Objects<'a>,
    dry_run: Option<bool>,
}

/// `object` and `oldObject`.
#[derive(Debug)]
enum Objects<'a> {
    /// In the same pass as the rest of this body.
    Read { body: &'a str, objects: [Option<Object>; 2] },
    /// Left as text, since an object that is large or unreadable still needs a reply with its uid.
    Unread([Option<&'a RawValue>; 2]),
}

const NEW: usize = 0;
const OLD: usize = 1;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Envelope<'a, T, Old = T> {
    #[serde(borrow)]
    api_version: Cow<'a, str>,
    #[serde(borrow)]
    kind: Cow<'a, str>,
    #[serde(borrow)]
    request: Request<'a, T, Old>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Request<'a, T, Old = T> {
    #[serde(borrow)]
    uid: Cow<'a, str>,
    #[serde(borrow, default)]
    kind: GroupKind<'a>,
    sub_resource: Option<String>,
    #[serde(borrow, default)]
    namespace: Cow<'a, str>,
    #[serde(borrow, default)]
    name: Cow<'a, str>,
    #[serde(default)]
    operation: Operation,
    #[serde(borrow, default)]
    user_info: UserInfo<'a>,
    object: Option<T>,
    old_object: Option<Old>,
    dry_run: Option<bool>,
}

impl<'a, T, Old> Envelope<'a, T, Old> {
    fn open(body: &'a str) -> Result<Request<'a, T, Old>, BadReview>
    where
        T: Deserialize<'a>,
        Old: Deserialize<'a>,
    {
        let Self { api_version, kind, request } =
            serde_json::from_str(body).map_err(BadReview::because)?;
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
}

impl<'a, T, Old> Request<'a, T, Old> {
    fn kind(&self) -> Option<Kind> {
        Kind::from_name(&self.kind.kind).filter(|_| self.kind.group == Kind::GROUP)
    }

    fn with(self, objects: Objects<'a>) -> Review<'a> {
        let kind = self.kind();
        let Self { uid, sub_resource, namespace, name, operation, user_info, dry_run, .. } = self;
        Review { uid, kind, sub_resource, namespace, name, operation, user_info, objects, dry_run }
    }
}

impl<'a> From<Request<'a, &'a RawValue>> for Review<'a> {
    fn from(request: Request<'a, &'a RawValue>) -> Self {
        let objects = Objects::Unread([request.object, request.old_object]);
        request.with(objects)
    }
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
    /// A create, or an update of `stored`. An update lacks that if it cannot be read.
    Put {
        object: Object,
        stored: Option<Object>,
    },
    Retry(Arc<Rollout>),
    Delete(Arc<Template>),
}

impl<'a> Review<'a> {
    pub fn parse(body: &'a [u8]) -> Result<Self, BadReview> {
        let body = str::from_utf8(body).map_err(BadReview::because)?;
        Self::in_one_pass(body).map_or_else(|| Envelope::open(body).map(Self::from), Ok)
    }

    /// The API server's first map is `request.kind`, which tells how to read the objects after it.
    /// A wrong guess only costs time.
    fn in_one_pass(body: &'a str) -> Option<Self> {
        let (head, _) = Some(body).filter(|body| is_short(body))?.split_once('}')?;
        if head.contains(r#"AnalysisTemplate""#) {
            Self::read_as::<TemplateParts, TemplateParts>(body, Kind::is_template)
        } else if head.contains(r#""Rollout""#) {
            Self::read_as::<RolloutParts, StoredRolloutParts>(body, |kind| kind == Kind::Rollout)
        } else {
            None
        }
    }

    fn read_as<T: Parts, Old: Parts>(body: &'a str, is_guessed: fn(Kind) -> bool) -> Option<Self> {
        let mut request = Envelope::<T, Old>::open(body).ok()?;
        let kind = request.kind().filter(|kind| is_guessed(*kind))?;
        let [new, old] = [&["request", "object"], &["request", "oldObject"]]
            .map(|keys| Source::Json(body, keys));
        let objects = [
            request.object.take().map(|it| it.into_object(kind, &request.namespace, new)),
            request.old_object.take().map(|it| it.into_object(kind, &request.namespace, old)),
        ];
        Some(request.with(Objects::Read { body, objects }))
    }

    /// `None` if it is not one of Argo Rollouts' kinds.
    pub fn kind(&self) -> Option<Kind> {
        self.kind
    }

    /// The JSON of `object` and of `oldObject`. This may read the body again.
    pub(super) fn objects_as_sent(&self) -> [&'a str; 2] {
        let objects = match self.objects {
            Objects::Unread(objects) => objects,
            Objects::Read { body, .. } => Envelope::open(body)
                .map(|request| [request.object, request.old_object])
                .unwrap_or_default(),
        };
        objects.map(|raw| raw.map_or("null", RawValue::get))
    }

    pub(super) fn is_for_a_subresource(&self) -> bool {
        self.sub_resource.as_ref().is_some_and(|name| !name.is_empty())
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
        let read = |side: usize| {
            if let Objects::Read { objects, .. } = &self.objects
                && let Some(object) = &objects[side]
            {
                return Ok(object.clone());
            }
            let json = self.objects_as_sent()[side];
            check_size(json)?;
            Object::from_json(kind, &self.namespace, json)
        };
        let is_going = |object: &Object| object.metadata().deletion_timestamp.is_some();
        Ok(match (self.operation, self.sub_resource.as_deref().unwrap_or_default()) {
            (Operation::Create, "") => match read(NEW)? {
                object if object.is_made_by_argo() => Write::NotJudged,
                object => Write::Put { object, stored: None },
            },
            // A stored object that cannot be read excuses nothing in the new one.
            (Operation::Update, "") => match (read(NEW)?, read(OLD).ok()) {
                (object, stored)
                    if object.is_made_by_argo()
                        || stored.as_ref().is_some_and(is_going)
                        || is_going(&object) =>
                {
                    Write::NotJudged
                }
                (object, stored) => Write::Put { object, stored },
            },
            (Operation::Update, "status") => match (read(NEW)?, read(OLD)?) {
                (Object::Rollout(new), Object::Rollout(old))
                    if is_retry(&old.status, &new.status)
                        && new.metadata.deletion_timestamp.is_none() =>
                {
                    Write::Retry(new)
                }
                _ => Write::NotJudged,
            },
            (Operation::Delete, "") if kind.is_template() => match read(OLD) {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn body(uid: &str, kind: &str, object: &str, old: &str) -> String {
        format!(
            r#"{{"kind":"AdmissionReview","apiVersion":"admission.k8s.io/v1","request":{{"uid":"{uid}",
            "kind":{{"group":"argoproj.io","version":"v1alpha1","kind":"{kind}"}},"namespace":"demo",
            "operation":"UPDATE","object":{object},"oldObject":{old}}}}}"#
        )
    }

    fn rollout(app: &str) -> String {
        let arg = r#"{"name":"a","valueFrom":{"fieldRef":{"fieldPath":"metadata.labels['app']"}}}"#;
        format!(
            r#"{{"metadata":{{"name":"shop","labels":{{"app":"{app}"}}}},
            "spec":{{"strategy":{{"canary":{{"analysis":{{"args":[{arg}]}}}}}}}}}}"#
        )
    }

    #[test]
    fn one_pass_reads_what_two_would() {
        let template = r#"{"spec":{"metrics":[{"name":"m"}]}}"#;
        let untidy = r#"{"spec":{"args":null}}"#;
        for (body, takes_one_pass) in [
            (body("1", "Rollout", &rollout("new"), &rollout("old")), true),
            (body("1", "ClusterAnalysisTemplate", template, template), true),
            (body("1", "AnalysisTemplate", "null", template), true),
            (body("1", "AnalysisTemplate", template, untidy), false),
            (body("AnalysisTemplate", "Rollout", &rollout("new"), &rollout("old")), false),
        ] {
            let review = Review::parse(body.as_bytes()).unwrap();
            let in_two = Review::from(Envelope::open(&body).unwrap());
            assert_eq!(matches!(review.objects, Objects::Read { .. }), takes_one_pass, "{body}");
            let read = format!("{:?}", review.write()).replace("Replaced", "ApiServer");
            assert_eq!(read, format!("{:?}", in_two.write()));
            assert_eq!(review.objects_as_sent(), in_two.objects_as_sent());
        }
    }
}
