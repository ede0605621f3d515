//! What can go wrong with certificates, each with its cause in the sentence.

use std::path::PathBuf;

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("--ca-secret needs a cluster; without one, pass --tls-cert and --tls-key")]
    NoCluster,
    #[error("--ca-secret needs the pod's namespace: pass --namespace")]
    NoNamespace,
    #[error("cannot read {}: {cause}", path.display())]
    Read { path: PathBuf, cause: std::io::Error },
    /// `place` is a file, or a key of the CA Secret.
    #[error("cannot use {place}: {reason}")]
    Unusable { place: String, reason: String },
    #[error("cannot make a certificate: {0}")]
    Issue(String),
    #[error("cannot set up TLS: {0}")]
    Tls(String),
    #[error("missing RBAC: the ServiceAccount may not {verb} {object}")]
    Forbidden { verb: &'static str, object: String },
    #[error("{0} does not exist; the chart creates it, so install or upgrade the chart")]
    Missing(String),
    #[error("cannot update {0}: another client, such as a second replica, changed it first")]
    Conflict(String),
    #[error("cannot {verb} {object}: {cause}")]
    Api { verb: &'static str, object: String, cause: String },
}

impl Error {
    pub(super) fn unusable(place: impl ToString, reason: impl ToString) -> Self {
        Self::Unusable { place: place.to_string(), reason: reason.to_string() }
    }

    pub(super) fn from_api(verb: &'static str, object: &str, error: kube::Error) -> Self {
        let object = object.to_owned();
        match error {
            kube::Error::Api(status) if status.is_forbidden() => Self::Forbidden { verb, object },
            kube::Error::Api(status) if status.is_not_found() => Self::Missing(object),
            kube::Error::Api(status) if status.is_conflict() => Self::Conflict(object),
            other => Self::Api { verb, object, cause: other.to_string() },
        }
    }
}

impl From<rcgen::Error> for Error {
    fn from(error: rcgen::Error) -> Self {
        Self::Issue(error.to_string())
    }
}

impl From<rustls::Error> for Error {
    fn from(error: rustls::Error) -> Self {
        Self::Tls(error.to_string())
    }
}
