//! `rollout-guard audit -A` against merely listing the same objects. It needs GNU time.

use std::path::Path;
use std::process::Command;
use std::time::Instant;

use rollout_guard::argo::Kind;
use rollout_guard::cluster::{Api, Resource};

use crate::support::{self, Cluster};

const ROUNDS: usize = 5;

/// `neighbours` are the other kinds that the cluster has many of.
pub fn run(cluster: &Cluster, neighbours: &[Resource]) {
    let kubeconfig = cluster.kubeconfig();
    let (mut lists, mut audits, mut peak) = (Vec::new(), Vec::new(), 0.0_f64);
    for _ in 0..ROUNDS {
        let started = Instant::now();
        list(&kubeconfig, neighbours);
        lists.push(started.elapsed().as_secs_f64());
        let started = Instant::now();
        peak = peak.max(audit(&kubeconfig));
        audits.push(started.elapsed().as_secs_f64());
    }
    let [list, audit] = [lists, audits].map(|mut seconds| {
        seconds.sort_by(f64::total_cmp);
        seconds[ROUNDS / 2]
    });
    println!(
        "\nThe median of {ROUNDS}: listing {list:.2} s, audit {audit:.2} s, {:.2} times as long, in {peak:.0} MiB.",
        audit / list
    );
}

/// The same pages that the audit asks for, thrown away as they come.
#[tokio::main(flavor = "current_thread")]
async fn list(kubeconfig: &Path, neighbours: &[Resource]) {
    let api = Api::connect(Some(kubeconfig), None).await.unwrap();
    for resource in Kind::ALL.map(Resource::from).iter().chain(neighbours) {
        api.list(*resource, "", "", |_| {}).await.unwrap();
    }
}

/// Returns its peak memory in MiB.
fn audit(kubeconfig: &Path) -> f64 {
    let mut time = Command::new("time");
    time.args(["--format=%M", env!("CARGO_BIN_EXE_rollout-guard"), "audit", "-A"]);
    time.args(["--argo-version=1.9.1", "--kubeconfig"]).arg(kubeconfig);
    let output = support::run(&mut time, "").ok();
    output.stderr.lines().last().unwrap().parse::<f64>().unwrap() / 1024.0
}
