//! The webhook's TLS identity: where it comes from, and keeping it fresh while the server runs.

mod bundle;
mod client_auth;
mod error;
mod files;
mod issue;
mod keyring;
mod managed;
mod named;
mod rotation;
mod serving;

use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use jiff::Timestamp;
use rustls::ServerConfig;
use rustls::server::WebPkiClientVerifier;
use tokio::task::JoinSet;

pub use error::Error;
pub(crate) use issue::read_certificates;
use serving::Serving;
pub(crate) use serving::provider as crypto_provider;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Settings {
    pub source: Source,
    /// When set, a caller must show a certificate signed by a CA in this file.
    pub client_ca: Option<PathBuf>,
}

/// Where the serving certificate comes from.
#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Source {
    /// Self-signed, for loopback, and gone with the process.
    Throwaway,
    Files {
        cert: PathBuf,
        key: PathBuf,
    },
    SelfManaged(SelfManaged),
}

/// The objects through which replicas share a CA and make the API server trust it.
#[derive(Debug, Clone, PartialEq, Eq)]
pub struct SelfManaged {
    pub namespace: String,
    pub secret: String,
    pub service: String,
    /// The name of both the validating and the mutating configuration.
    pub webhook_configuration: String,
    /// How long each stage of a rotation lasts.
    pub overlap: Duration,
}

/// The live certificates. Dropping this ends their renewal.
#[derive(Debug)]
pub struct Certificates {
    config: Arc<ServerConfig>,
    serving: Arc<Serving>,
    _renewal: JoinSet<()>,
}

impl Certificates {
    /// Always presents the newest certificate: take it once and keep it.
    pub fn server_config(&self) -> Arc<ServerConfig> {
        Arc::clone(&self.config)
    }

    /// Whether we have an unexpired certificate and, if self-managed, have published its CA.
    pub fn is_trusted(&self) -> bool {
        self.serving.is_trusted(Timestamp::now())
    }

    /// `None` until a self-managed CA has been read.
    pub fn leaf_expiry(&self) -> Option<Timestamp> {
        self.serving.leaf().map(|leaf| leaf.validity.end)
    }

    /// Only a self-managed CA is known to us.
    pub fn ca_expiry(&self) -> Option<Timestamp> {
        self.serving.leaf().and_then(|leaf| leaf.ca_expiry)
    }
}

/// Fails on files that cannot be used. It does not wait for the cluster: trouble with a
/// self-managed CA is logged and tried again, and `is_trusted` is false meanwhile.
pub async fn start(
    settings: Settings,
    client: Option<kube::Client>,
) -> Result<Certificates, Error> {
    let serving = Arc::new(Serving::default());
    let mut renewal = JoinSet::new();
    match settings.source {
        Source::Throwaway => {
            serving.present(issue::throwaway(Timestamp::now())?);
            serving.mark_published();
            tracing::warn!("serving a throwaway certificate for loopback, which nothing trusts");
        }
        Source::Files { cert, key } => {
            renewal.spawn(files::serve_pair(cert, key, Arc::clone(&serving)).await?);
            serving.mark_published();
        }
        Source::SelfManaged(names) => {
            let client = client.ok_or(Error::NoCluster)?;
            renewal.spawn(managed::run(client, names, Arc::clone(&serving)));
        }
    }

    let verifier = match settings.client_ca {
        None => WebPkiClientVerifier::no_client_auth(),
        Some(path) => {
            let (verifier, reload) = client_auth::from_file(path).await?;
            renewal.spawn(reload);
            verifier
        }
    };
    let mut config = ServerConfig::builder_with_provider(serving::provider())
        .with_safe_default_protocol_versions()?
        .with_client_cert_verifier(verifier)
        .with_cert_resolver(serving.clone());
    config.alpn_protocols = vec![b"h2".to_vec(), b"http/1.1".to_vec()];
    Ok(Certificates { config: Arc::new(config), serving, _renewal: renewal })
}
