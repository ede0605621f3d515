//! Checks callers' certificates against a CA file that may change.

use std::path::{Path, PathBuf};
use std::sync::{Arc, PoisonError, RwLock};

use rustls::client::danger::HandshakeSignatureValid;
use rustls::pki_types::{CertificateDer, UnixTime};
use rustls::server::WebPkiClientVerifier;
use rustls::server::danger::{ClientCertVerified, ClientCertVerifier};
use rustls::{DigitallySignedStruct, DistinguishedName, RootCertStore, SignatureScheme};

use super::{Error, files, issue, serving};

type Verifier = Arc<dyn ClientCertVerifier>;

/// The verifier, and the task that keeps it in step with the file.
pub async fn from_file(path: PathBuf) -> Result<(Verifier, impl Future<Output = ()>), Error> {
    let paths = [path.clone()];
    let [text] = files::read(&paths).await?;
    let verifier = Arc::new(Swappable(RwLock::new(build(&path, &text)?)));
    let slot = Arc::clone(&verifier);
    let reload = files::follow(paths, [text], move |[text]| {
        let fresh = build(&path, text)?;
        *slot.0.write().unwrap_or_else(PoisonError::into_inner) = fresh;
        tracing::info!("loaded the client CA");
        Ok(())
    });
    Ok((verifier as Verifier, reload))
}

fn build(path: &Path, text: &[u8]) -> Result<Verifier, Error> {
    let unusable = |reason: String| Error::unusable(path.display(), reason);
    let mut roots = RootCertStore::empty();
    for certificate in issue::read_certificates(text).map_err(unusable)? {
        roots.add(certificate).map_err(|error| unusable(error.to_string()))?;
    }
    WebPkiClientVerifier::builder_with_provider(roots.into(), serving::provider())
        .build()
        .map_err(|error| unusable(error.to_string()))
}

#[derive(Debug)]
struct Swappable(RwLock<Verifier>);

impl Swappable {
    fn current(&self) -> Verifier {
        Arc::clone(&self.0.read().unwrap_or_else(PoisonError::into_inner))
    }
}

impl ClientCertVerifier for Swappable {
    /// With no hint, a client sends the certificate that it has.
    fn root_hint_subjects(&self) -> &[DistinguishedName] {
        &[]
    }

    fn verify_client_cert(
        &self,
        leaf: &CertificateDer<'_>,
        intermediates: &[CertificateDer<'_>],
        now: UnixTime,
    ) -> Result<ClientCertVerified, rustls::Error> {
        self.current().verify_client_cert(leaf, intermediates, now)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.current().verify_tls12_signature(message, cert, signature)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        cert: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, rustls::Error> {
        self.current().verify_tls13_signature(message, cert, signature)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.current().supported_verify_schemes()
    }
}
