//! One run of `hack/control-plane.sh`, and a client for it.

use std::io::{BufRead, BufReader, Write};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::{LazyLock, Mutex};

use kube::config::Kubeconfig;
use serde_json::Value;
use tokio::runtime::{Builder, Runtime};

use super::service::Service;
use super::{repository, tool};

static RUNTIME: LazyLock<Runtime> =
    LazyLock::new(|| Builder::new_multi_thread().worker_threads(1).enable_all().build().unwrap());

pub struct ControlPlane {
    script: Mutex<Child>,
    client: kube::Client,
    pub folder: PathBuf,
    pub service: Service,
}

impl ControlPlane {
    pub fn start(flags: &[&str]) -> Self {
        // Installed here, under a lock, so that two scripts do not install them at once.
        let _ = ["etcd", "kube-apiserver", "kubectl"].map(tool);
        let mut script = Command::new(repository("hack/control-plane.sh"))
            .arg("--service-proxy")
            .args(flags)
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .spawn()
            .unwrap();
        let folder = PathBuf::from(reply(&mut script));
        let client = RUNTIME.block_on(async {
            let file = Kubeconfig::read_from(folder.join("kubeconfig")).unwrap();
            let mut config =
                kube::Config::from_custom_kubeconfig(file, &<_>::default()).await.unwrap();
            config.proxy_url = None;
            kube::Client::try_from(config).unwrap()
        });
        let service = Service::listen(&folder.join("services.sock"));
        Self { script: Mutex::new(script), client, folder, service }
    }

    pub fn tell(&self, command: &str) {
        let mut script = self.script.lock().unwrap();
        writeln!(script.stdin.as_ref().unwrap(), "{command}").unwrap();
        assert_eq!(reply(&mut script), command);
    }

    pub fn request(&self, method: &str, path: &str, body: &Value) -> Result<Value, String> {
        let format = if method == "PATCH" { "merge-patch+json" } else { "json" };
        let request = hyper::Request::builder()
            .method(method)
            .uri(path)
            .header("content-type", format!("application/{format}"))
            .body(if body.is_null() { Vec::new() } else { body.to_string().into_bytes() });
        RUNTIME.block_on(self.client.request(request.unwrap())).map_err(|error| match error {
            kube::Error::Api(status) => status.message,
            other => other.to_string(),
        })
    }
}

fn reply(script: &mut Child) -> String {
    let line = BufReader::new(script.stdout.as_mut().unwrap()).lines().next();
    line.expect("hack/control-plane.sh failed; its reason is above").unwrap()
}

impl Drop for ControlPlane {
    fn drop(&mut self) {
        // Waiting closes the script's input, which ends it.
        if let Ok(script) = self.script.get_mut() {
            script.wait().ok();
        }
    }
}
