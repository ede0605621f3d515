//! rollout-guard, OPA and the floor side by side, taking turns on the same reviews.

use std::time::Duration;

use crate::client::{Measured, Request, load};
use crate::target::{Target, cluster_for_the_mix};

const CONNECTIONS: usize = 16;
const ROUNDS: usize = 5;
const ROUND: Duration = Duration::from_secs(4);

pub fn run(other_build: Option<&str>) {
    let cluster = cluster_for_the_mix();
    let program = other_build.unwrap_or(env!("CARGO_BIN_EXE_rollout-guard"));
    let targets = [
        ("rollout-guard", Target::guard_of(program, &cluster, "")),
        ("OPA", Target::opa()),
        ("floor", Target::floor()),
    ];
    let idle = targets.each_ref().map(|(_, target)| target.resident_mib());
    let requests = targets.each_ref().map(|(name, target)| Request::mix(target, *name != "floor"));
    let turn = |index: usize, duration| {
        load(&targets[index].1, &requests[index], CONNECTIONS, duration).flawless()
    };

    let cpu_before = [0, 1, 2].map(|index| {
        turn(index, ROUND / 4);
        targets[index].1.cpu()
    });
    let mut rounds: [Vec<Measured>; 3] = Default::default();
    for index in (0..3).cycle().take(3 * ROUNDS) {
        rounds[index].push(turn(index, ROUND));
    }

    println!(
        "{CONNECTIONS} connections; the median of {ROUNDS} rounds of {ROUND:?}, with the slowest and fastest\n"
    );
    println!(
        "| Server | Requests a second | p50 ms | p99 ms | CPU µs a request | Idle MiB | Peak MiB |\n|---|--:|--:|--:|--:|--:|--:|"
    );
    let [guard, opa, floor] = [0, 1, 2].map(|index| {
        let (name, target) = &targets[index];
        let sorted = |figure: fn(&Measured) -> f64| {
            let mut figures: Vec<f64> = rounds[index].iter().map(figure).collect();
            figures.sort_by(f64::total_cmp);
            figures
        };
        let rates = sorted(Measured::per_second);
        let [p50, p99] = [sorted(|it| it.percentile_ms(50)), sorted(|it| it.percentile_ms(99))].map(|it| it[ROUNDS / 2]);
        let served: usize = rounds[index].iter().map(|round| round.latencies.len()).sum();
        let cpu = (target.cpu() - cpu_before[index]).as_secs_f64() * 1e6 / served as f64;
        let (rate, peak) = (rates[ROUNDS / 2], target.peak_mib());
        println!(
            "| {name} | {rate:.0} ({:.0} to {:.0}) | {p50:.2} | {p99:.2} | {cpu:.0} | {:.1} | {peak:.1} |",
            rates[0], rates[ROUNDS - 1], idle[index],
        );
        [rate, p99, peak]
    });
    let [rate, p99, memory] = [0, 1, 2].map(|figure| guard[figure] / opa[figure]);
    println!(
        "\nAgainst OPA: {rate:.1} times the throughput, {p99:.3} of the p99, {memory:.2} of the memory."
    );
    println!("Against the floor: {:.2} of the throughput.", guard[0] / floor[0]);
}
