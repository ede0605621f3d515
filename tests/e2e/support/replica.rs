//! One running `rollout-guard serve`. It is killed when dropped, and a failed test shows its log.

use std::io::{Read, Write};
use std::net::{Ipv4Addr, TcpStream};
use std::path::Path;
use std::process::{Child, Command, ExitStatus};

use regex::Regex;
use tempfile::NamedTempFile;

use super::service::Service;
use super::tools::tethered;
use super::{run, wait_for, wait_until};

pub struct Replica {
    process: Child,
    log: NamedTempFile,
    service: Service,
    /// Of the webhook, on loopback.
    pub port: u16,
    admin_port: u16,
}

impl Replica {
    pub(super) fn spawn(
        arguments: impl Iterator<Item = String>,
        kubeconfig: &Path,
        service: Service,
    ) -> Self {
        let log = NamedTempFile::new().unwrap();
        let output = || log.as_file().try_clone().unwrap();
        let mut command = tethered(env!("CARGO_BIN_EXE_rollout-guard"));
        command.args(arguments).env("KUBECONFIG", kubeconfig).stdout(output()).stderr(output());
        let process = command.spawn().unwrap();
        let mut replica = Self { process, log, service, port: 0, admin_port: 0 };
        replica.port = replica.logged_port("listen");
        replica.admin_port = replica.logged_port("admin_listen");
        replica
    }

    fn logged_port(&mut self, field: &str) -> u16 {
        let pattern = Regex::new(&format!(r#"\b{field}"?[:=]"?127\.0\.0\.1:(\d+)\D"#)).unwrap();
        wait_for("the server to log its address", || {
            assert_eq!(self.process.try_wait().unwrap(), None, "the server has exited");
            pattern.captures(&self.log()).map(|found| found[1].parse().unwrap())
        })
    }

    pub fn is_ready(&self) -> bool {
        self.admin("/readyz").0 == 200
    }

    /// Waits until it is ready, and then lets the API server call it.
    pub fn join_service(&self) {
        wait_until("the server to be ready", || self.is_ready());
        self.service.add(self.port);
    }

    /// Sends SIGTERM and takes it out of the Service, as deleting its pod would.
    pub fn terminate(&self) {
        self.send_sigterm();
        self.service.remove(self.port);
    }

    pub fn send_sigterm(&self) {
        run(Command::new("bash").args(["-c", "kill -TERM $0", &self.process.id().to_string()]), "")
            .ok();
    }

    pub fn wait_for_exit(&mut self) -> ExitStatus {
        // `wait` would close the tether.
        wait_for("the server to exit", || self.process.try_wait().unwrap())
    }

    pub fn log(&self) -> String {
        String::from_utf8_lossy(&std::fs::read(self.log.path()).unwrap()).into_owned()
    }

    /// The first line of the log that holds all these texts.
    #[track_caller]
    pub fn wait_for_log(&self, texts: &[&str]) -> String {
        wait_for(&format!("a log line with {texts:?}"), || {
            let has_all = |line: &&str| texts.iter().all(|text| line.contains(text));
            self.log().lines().find(has_all).map(str::to_owned)
        })
    }

    pub fn metrics(&self) -> String {
        self.admin("/metrics").1
    }

    /// The sum of a metric's series that have all these labels, each written `rule="cannot-fail"`.
    pub fn metric(&self, name: &str, labels: &[&str]) -> f64 {
        let metrics = self.metrics();
        let samples = metrics.lines().filter_map(|line| line.rsplit_once(' '));
        samples
            .filter(|(series, _)| series.split('{').next() == Some(name))
            .filter(|(series, _)| labels.iter().all(|label| series.contains(label)))
            .map(|(_, value)| value.parse::<f64>().unwrap())
            .sum()
    }

    /// The status and body of an admin route.
    pub fn admin(&self, path: &str) -> (u16, String) {
        let mut stream = TcpStream::connect((Ipv4Addr::LOCALHOST, self.admin_port)).unwrap();
        stream.write_all(format!("GET {path} HTTP/1.0\r\n\r\n").as_bytes()).unwrap();
        let mut reply = String::new();
        stream.read_to_string(&mut reply).unwrap();
        let (head, body) = reply.split_once("\r\n\r\n").unwrap();
        (head.split(' ').nth(1).unwrap().parse().unwrap(), body.to_owned())
    }
}

impl Drop for Replica {
    fn drop(&mut self) {
        self.service.remove(self.port);
        // Waiting closes the tether, which kills it.
        self.process.wait().ok();
        if std::thread::panicking() {
            let log = self.log();
            let lines: Vec<&str> = log.lines().collect();
            let end = lines[lines.len().saturating_sub(60)..].join("\n");
            eprintln!("--- the end of the log of the replica on port {}:\n{end}", self.port);
        }
    }
}
