//! The least that a webhook could cost: our listener, TLS and limits, with a handler that only allows.

use std::net::SocketAddr;

use rollout_guard::certs::{self, Settings, Source};
use rollout_guard::server::{Listener, routes_for};

fn allow(body: &[u8]) -> Vec<u8> {
    std::hint::black_box(body);
    br#"{"apiVersion":"admission.k8s.io/v1","kind":"AdmissionReview","response":{"uid":"","allowed":true}}"#.into()
}

#[tokio::main]
pub async fn serve(address: SocketAddr) {
    let source = Source::Files { cert: "tls.crt".into(), key: "tls.key".into() };
    let certificates = certs::start(Settings { source, client_ca: None }, None).await.unwrap();
    let listener = Listener::bind(address).await.unwrap();
    listener
        .serve(routes_for(allow), Some(certificates.server_config()), std::future::pending())
        .await;
}
