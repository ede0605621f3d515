//! Certificates that come from the user: the serving pair, and the CA of callers.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Ca, Cluster, Guard, NAME, Pair, SOUND, run, template, wait_until};

const HOST: &str = "rollout-guard.rollout-guard.svc";

fn create_secret(cluster: &Cluster, name: &str, pair: &Pair) -> Value {
    // It is there already on a reused cluster.
    cluster.kubectl(&format!("create namespace {NAME}"));
    let data = json!({ "tls.crt": pair.cert, "tls.key": pair.key });
    let secret =
        json!({ "metadata": { "name": name }, "type": "kubernetes.io/tls", "stringData": data });
    cluster.request("POST", &format!("/api/v1/namespaces/{NAME}/secrets"), &secret).unwrap()
}

#[test]
fn files_are_reloaded_and_a_broken_pair_keeps_the_last_good_one() {
    let cluster = Cluster::reused();
    let (old_ca, new_ca) = (Ca::valid_until(2100), Ca::valid_until(2101));
    let secret = create_secret(&cluster, "own", &old_ca.issue(HOST, 2090));
    let trusting = |cas: &[&Ca]| {
        let bundle: String = cas.iter().map(|ca| ca.own_pair().cert).collect();
        let secret = json!({ "name": "own", "caBundle": bundle });
        json!({ "certificates": { "source": "secret", "secret": secret } }).to_string()
    };
    let guard = Guard::start(&cluster, &trusting(&[&old_ca]));
    assert!(guard.is_at_work());
    // Each new bundle makes the API server connect anew.
    guard.upgrade(&trusting(&[&old_ca, &Ca::valid_until(2102)]));

    let renewed = new_ca.issue(HOST, 2091);
    let write = |name: &str, text: &str| {
        fs::write(guard.file("/etc/rollout-guard/tls").join(name), text).unwrap()
    };
    write("tls.crt", &renewed.cert[..300]);
    guard.replica().wait_for_log(&["keeping the last good", "the certificate is cut short"]);
    write("tls.crt", &renewed.cert);
    guard
        .replica()
        .wait_for_log(&["keeping the last good", "the key is not the first certificate's"]);
    assert!(guard.is_at_work());

    write("tls.key", &renewed.key);
    guard.replica().wait_for_log(&["loaded the certificate", "2091-01-01"]);
    let path = format!("/api/v1/namespaces/{NAME}/secrets/own");
    assert_eq!(cluster.get(&path).unwrap(), secret);
    let renewal = json!({ "stringData": { "tls.crt": renewed.cert, "tls.key": renewed.key } });
    cluster.request("PATCH", &path, &renewal).unwrap();
    guard.upgrade(&trusting(&[&new_ca]));
    assert!(guard.is_at_work());
}

#[test]
fn with_a_client_ca_only_its_certificates_are_served() {
    let (callers, strangers) = (Ca::valid_until(2100), Ca::valid_until(2101));
    let (folder, client) = (tempfile::tempdir().unwrap(), callers.issue("kube-apiserver", 2090));
    let file = |name: &str, text: String| {
        fs::write(folder.path().join(name), text).unwrap();
        folder.path().join(name).display().to_string()
    };
    let user = json!({ "client-certificate": file("crt", client.cert), "client-key": file("key", client.key) });
    let kubeconfig =
        json!({ "apiVersion": "v1", "kind": "Config", "users": [{ "name": HOST, "user": user }] });
    let version = "apiserver.config.k8s.io/v1";
    let configuration = json!({
        "apiVersion": version,
        "kind": "WebhookAdmissionConfiguration",
        "kubeConfigFile": file("kubeconfig", kubeconfig.to_string()),
    });
    let plugins = ["ValidatingAdmissionWebhook", "MutatingAdmissionWebhook"]
        .map(|name| json!({ "name": name, "configuration": configuration }));
    let admission =
        json!({ "apiVersion": version, "kind": "AdmissionConfiguration", "plugins": plugins });
    let flag =
        format!("--admission-control-config-file={}", file("admission", admission.to_string()));
    let cluster = Cluster::bare(&[&flag]);
    cluster.install_crds();
    let accepting = |ca: &Ca| {
        json!({ "log": { "level": "debug" }, "certificates": { "clientCA": ca.own_pair().cert } })
            .to_string()
    };

    let guard = Guard::start(&cluster, &accepting(&strangers));
    cluster
        .namespace("team")
        .apply(&template("smoke", SOUND))
        .failed_with("failed calling webhook");
    guard.replica().wait_for_log(&["UnknownIssuer"]);
    guard.upgrade(&accepting(&callers));
    wait_until("the new client CA to be loaded", || guard.is_at_work());

    let server = format!("--server=https://127.0.0.1:{}", guard.replica().port);
    let without_certificate = [&server, "--insecure-skip-tls-verify", "get", "--raw=/validate"];
    wait_until("a caller with no certificate to be told so", || {
        let call = run(cluster.command("kubectl").args(without_certificate), "");
        call.failed_with("").stderr.contains("certificate required")
    });
}
