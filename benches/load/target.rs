//! A server under test, as a process of its own, and what the kernel says about it.

use std::fs;
use std::io::{Read, Write};
use std::net::{SocketAddr, TcpListener, TcpStream};
use std::path::PathBuf;
use std::process::{Child, Stdio};
use std::sync::Arc;
use std::time::Duration;

use rustls::{ClientConfig, RootCertStore};
use tempfile::TempDir;

use crate::support::{Cluster, repository, tethered, tool, wait_until};
use crate::workload::{NAMESPACES, namespace, stored_templates};

/// The one rule that is off by default.
pub const EVERY_RULE_ON: &str = "rules: {analysis-required: warn}\n";

pub struct Target {
    process: Child,
    folder: TempDir,
    pub address: SocketAddr,
    pub path: &'static str,
    pub tls: Arc<ClientConfig>,
    admin: SocketAddr,
}

/// A cluster with the namespaces and templates that the mix of reviews refers to.
pub fn cluster_for_the_mix() -> Cluster {
    let cluster = Cluster::reused();
    for n in 0..NAMESPACES {
        cluster
            .request(
                "POST",
                "/api/v1/namespaces",
                &serde_json::json!({"metadata": {"name": namespace(n)}}),
            )
            .unwrap();
    }
    for template in stored_templates() {
        cluster.request("POST", &collection(&template), &template).unwrap();
    }
    cluster
}

pub fn collection(object: &serde_json::Value) -> String {
    let scope = object["metadata"]["namespace"]
        .as_str()
        .map(|name| format!("/namespaces/{name}"))
        .unwrap_or_default();
    format!(
        "/apis/argoproj.io/v1alpha1{scope}/{}s",
        object["kind"].as_str().unwrap().to_lowercase()
    )
}

impl Target {
    /// Ready, with every rule on, and logging each decision as JSON.
    pub fn guard(cluster: &Cluster) -> Self {
        Self::guard_with(cluster, "")
    }

    pub fn guard_with(cluster: &Cluster, more_flags: &str) -> Self {
        Self::guard_of(env!("CARGO_BIN_EXE_rollout-guard"), cluster, more_flags)
    }

    /// `program` may be another build than this one.
    pub fn guard_of(program: &str, cluster: &Cluster, more_flags: &str) -> Self {
        let kubeconfig = cluster.kubeconfig();
        let flags = "serve --listen ADDRESS --admin-listen ADMIN --tls-cert tls.crt --tls-key tls.key \
                     --config config.yaml --argo-version 1.9.1 --log-format json --namespace default";
        let guard = Self::start(
            program,
            &format!("{flags} {more_flags}"),
            "/validate?timeout=10s",
            Some(kubeconfig),
        );
        wait_until("readiness", || guard.admin("/readyz").starts_with("HTTP/1.0 200"));
        guard
    }

    pub fn reload(&self, config: &str) {
        self.write_config(config);
        let reloaded = r#"rollout_guard_config_reloads_total{result="success"} 1"#;
        wait_until("the new config", || self.admin("/metrics").contains(reloaded));
    }

    pub fn floor() -> Self {
        Self::start(
            std::env::current_exe().unwrap().to_str().unwrap(),
            "floor ADDRESS",
            "/validate?timeout=10s",
            None,
        )
    }

    /// With its request log and its call home turned off.
    pub fn opa() -> Self {
        let flags = "run --server --addr https://ADDRESS --tls-cert-file tls.crt --tls-private-key-file tls.key \
                     --log-level error --skip-version-check limits.rego";
        Self::start(tool("opa").get_program().to_str().unwrap(), flags, "/", None)
    }

    fn start(program: &str, flags: &str, path: &'static str, kubeconfig: Option<PathBuf>) -> Self {
        let folder = tempfile::tempdir().unwrap();
        let pair = rcgen::generate_simple_self_signed(["localhost".to_owned()]).unwrap();
        fs::write(folder.path().join("tls.crt"), pair.cert.pem()).unwrap();
        fs::write(folder.path().join("tls.key"), pair.signing_key.serialize_pem()).unwrap();
        fs::write(folder.path().join("config.yaml"), EVERY_RULE_ON).unwrap();
        fs::copy(repository("benches/load/limits.rego"), folder.path().join("limits.rego"))
            .unwrap();

        let [address, admin] = [(); 2]
            .map(|()| TcpListener::bind("127.0.0.1:0").unwrap())
            .map(|free| free.local_addr().unwrap());
        let flags =
            flags.replace("ADDRESS", &address.to_string()).replace("ADMIN", &admin.to_string());
        let mut command = tethered(program);
        command.args(flags.split_whitespace()).envs(kubeconfig.map(|path| ("KUBECONFIG", path)));
        let process = command
            .current_dir(&folder)
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        wait_until("the server to listen", || TcpStream::connect(address).is_ok());

        let mut roots = RootCertStore::empty();
        roots.add(pair.cert.der().clone()).unwrap();
        #[expect(deprecated, reason = "ring is the one provider in the build")]
        let tls = ClientConfig::builder().with_root_certificates(roots).with_no_client_auth();
        Self { process, folder, address, path, tls: Arc::new(tls), admin }
    }

    pub fn write_config(&self, text: &str) {
        fs::write(self.folder.path().join("config.yaml"), text).unwrap();
    }

    /// The whole HTTP reply, or nothing.
    pub fn admin(&self, path: &str) -> String {
        let mut reply = String::new();
        let sent = TcpStream::connect(self.admin).and_then(|mut stream| {
            stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).map(|()| stream)
        });
        sent.and_then(|mut stream| stream.read_to_string(&mut reply)).ok();
        reply
    }

    pub fn resident_mib(&self) -> f64 {
        self.status_mib("VmRSS:")
    }

    pub fn peak_mib(&self) -> f64 {
        self.status_mib("VmHWM:")
    }

    fn status_mib(&self, key: &str) -> f64 {
        let status = fs::read_to_string(format!("/proc/{}/status", self.process.id())).unwrap();
        let kib = status.lines().find_map(|line| line.strip_prefix(key)).unwrap();
        kib.trim_end_matches("kB").trim().parse::<f64>().unwrap() / 1024.0
    }

    /// User and system time so far, which Linux counts in hundredths of a second.
    pub fn cpu(&self) -> Duration {
        let stat = fs::read_to_string(format!("/proc/{}/stat", self.process.id())).unwrap();
        let ticks = stat
            .rsplit(") ")
            .next()
            .unwrap()
            .split(' ')
            .skip(11)
            .take(2)
            .map(|it| it.parse::<u64>().unwrap());
        Duration::from_millis(10 * ticks.sum::<u64>())
    }
}

impl Drop for Target {
    fn drop(&mut self) {
        // Waiting closes the tether, which kills it.
        self.process.wait().ok();
    }
}
