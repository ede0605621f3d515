//! `serve` with no cluster: protocols, the log, metrics, the config file and shutting down.

use std::io::Write;
use std::process::{Command, Stdio};
use std::sync::Arc;

use http_body_util::{BodyExt, Full};
use hyper::body::Bytes;
use hyper_util::rt::{TokioExecutor, TokioIo};
use serde_json::json;

use crate::server::{Server, head, read_reply, template_review, wait_for};

#[test]
fn it_answers_over_http_1_and_refuses_what_is_no_review() {
    let server = Server::offline();
    assert!(server.denies_bad_template());
    assert_eq!(server.send("/mutate", &template_review(json!({})))["patchType"], "JSONPatch");
    let (status, reason) = server.post("/validate", b"[");
    assert!(status == 400 && reason.starts_with("the body is no AdmissionReview: "), "{reason}");
    assert_eq!(server.post("/other", b"").0, 404);
    let mut stream = server.connect();
    stream.write_all(b"GET /validate HTTP/1.1\r\nhost: localhost\r\n\r\n").unwrap();
    assert_eq!(read_reply(&mut stream).0, 405);
    assert_eq!((server.admin("/livez").0, server.admin("/readyz").0), (200, 200));
}

#[tokio::test]
async fn it_answers_over_http_2() {
    let server = Server::offline();
    let mut config = (*server.client).clone();
    config.alpn_protocols = vec![b"h2".to_vec()];
    let socket = tokio::net::TcpStream::connect(&server.address).await.unwrap();
    let tls = tokio_rustls::TlsConnector::from(Arc::new(config))
        .connect("localhost".try_into().unwrap(), socket);
    let handshake = hyper::client::conn::http2::handshake(
        TokioExecutor::new(),
        TokioIo::new(tls.await.unwrap()),
    );
    let (mut sender, connection) = handshake.await.unwrap();
    tokio::spawn(connection);

    let review = template_review(json!({"failureLimit": 1, "padding": "x".repeat(2 << 20)}));
    let request = hyper::Request::post("https://localhost/validate")
        .body(Full::new(Bytes::from(review.to_string())));
    let reply =
        sender.send_request(request.unwrap()).await.unwrap().collect().await.unwrap().to_bytes();
    assert!(String::from_utf8_lossy(&reply).contains("[cannot-fail]"));
}

#[test]
fn a_decision_is_logged_and_counted_without_the_objects_contents() {
    let server = Server::offline();
    let mut review = template_review(json!({"name": "top-secret", "failureLimit": 1}));
    review["request"]["name"] = json!("two\nlines");
    server.send("/validate", &review);

    let line = server.logged("decision");
    let logged =
        ["outcome", "denials", "kind", "name", "user"].map(|key| line[key].as_str().unwrap());
    assert_eq!(logged, ["denied", "cannot-fail", "AnalysisTemplate", r"two\nlines", "dev"]);
    assert!(!server.log().contains("top-secret"));
    server.wait_for_metric(r#"rollout_guard_findings_total{rule="cannot-fail",level="deny"} 1"#);

    review["request"]["kind"]["kind"] = json!("Invented");
    review["request"]["operation"] = json!("INVENTED");
    server.send("/validate", &review);
    server.wait_for_metric(r#"rollout_guard_requests_total{route="validate",kind="other",operation="other",outcome="allowed"} 1"#);
}

#[test]
fn a_changed_config_is_picked_up_and_a_broken_one_leaves_the_last_good_one() {
    let server =
        Server::start("--no-cluster --config config.yaml", &[("config.yaml", "mode: enforce\n")]);
    assert!(server.denies_bad_template());
    std::fs::write(server.file("config.yaml"), "\u{feff}mode: warn\r\n").unwrap();
    wait_for("the reload", || (!server.denies_bad_template()).then_some(()));

    for (failures, half_written) in [(1, "mode: enf"), (2, ""), (3, "rules: {cannot-fail: ")] {
        std::fs::write(server.file("config.yaml"), half_written).unwrap();
        server.wait_for_metric(&format!(
            r#"rollout_guard_config_reloads_total{{result="failure"}} {failures}"#
        ));
        assert!(!server.denies_bad_template());
    }
    assert!(
        server.logged("config is broken")["error"]
            .as_str()
            .unwrap()
            .contains(r#"unknown mode "enf""#)
    );
    server.wait_for_metric("rollout_guard_config_last_reload_successful 0");
}

#[test]
fn a_config_with_no_content_leaves_the_last_good_one_and_an_empty_map_asks_for_the_defaults() {
    let server =
        Server::start("--no-cluster --config config.yaml", &[("config.yaml", "mode: audit\n")]);
    for (earlier, text) in
        ["\u{feff} \r\n", "# mode: audit\n", "---\n", "null\n"].iter().enumerate()
    {
        std::fs::write(server.file("config.yaml"), text).unwrap();
        let failures = earlier + 1;
        server.wait_for_metric(&format!(
            r#"rollout_guard_config_reloads_total{{result="failure"}} {failures}"#
        ));
        assert!(!server.denies_bad_template(), "{text:?}");
    }
    std::fs::write(server.file("config.yaml"), "{}\n").unwrap();
    wait_for("the defaults", || server.denies_bad_template().then_some(()));
}

#[test]
fn a_half_written_certificate_leaves_the_last_good_one() {
    let server = Server::offline();
    let whole = std::fs::read(server.file("tls.crt")).unwrap();
    std::fs::write(server.file("tls.crt"), &whole[..whole.len() / 2]).unwrap();
    server.logged("keeping the last good certificate");
    assert!(server.denies_bad_template());
}

fn serve(flags: &[&str]) -> Command {
    let mut command = Command::new(env!("CARGO_BIN_EXE_rollout-guard"));
    command
        .arg("serve")
        .args(flags)
        .env_clear()
        .env("KUBECONFIG", "/dev/null")
        .stderr(Stdio::piped());
    command
        .env("ROLLOUT_GUARD_LISTEN", "127.0.0.1:0")
        .env("ROLLOUT_GUARD_ADMIN_LISTEN", "127.0.0.1:0");
    command
}

#[test]
fn it_does_not_start_on_a_broken_config_or_without_the_cluster_that_it_was_set_up_for() {
    let config = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&config, "\nmodes: warn").unwrap();
    let path = config.path().to_str().unwrap();
    for (flags, cause) in [
        (
            ["--no-cluster", "--config", path].as_slice(),
            r#"unknown key "modes"; the nearest valid one is "mode""#,
        ),
        (&["--tls-cert", path, "--tls-key", path], "to run without one, pass --no-cluster"),
    ] {
        let output = serve(flags).output().unwrap();
        let stderr = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && stderr.contains(cause), "{stderr}");
    }
}

#[test]
fn with_no_flags_and_no_cluster_it_starts_and_says_what_it_lacks() {
    use std::io::BufRead;
    let mut process = serve(&[]).spawn().unwrap();
    let lines = std::io::BufReader::new(process.stderr.take().unwrap()).lines().map(Result::unwrap);
    let said: String = lines.take_while(|line| !line.contains("listen=")).collect();
    let was_running = process.try_wait().unwrap().is_none();
    process.kill().and_then(|()| process.wait()).unwrap();
    assert!(
        was_running && said.contains("no cluster") && said.contains("throwaway certificate"),
        "{said}"
    );
}

#[test]
fn after_sigterm_it_keeps_serving_and_then_finishes_what_is_under_way() {
    let mut server = Server::start("--no-cluster --shutdown-delay 1h", &[]);
    let body = template_review(json!({"failureLimit": 1})).to_string();
    server.terminate();
    server.logged("shutting down");
    assert_eq!(server.admin("/readyz"), (503, "not ready: shutting down\n".into()));

    let mut under_way = server.connect();
    under_way.write_all(&[head("/validate", body.len()), body[..10].into()].concat()).unwrap();
    assert!(server.denies_bad_template());
    server.terminate();
    server.logged("draining");
    under_way.write_all(&body.as_bytes()[10..]).unwrap();
    assert!(read_reply(&mut under_way).1.contains("[cannot-fail]"));
    assert!(server.exit_status().success());
}
