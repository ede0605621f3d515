#!/usr/bin/env bash
# Compares check's own CPU time with kustomize's, on overlays of one base that each have a finding.
# It fails unless ours is under a fifth of theirs. It needs Linux.
#
#   hack/bench-render.sh [BINARY [OVERLAYS]]    # builds a release binary if none is given; 200 overlays
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

binary=${1:-$root/target/release/rollout-guard}
overlays=${2:-200}
[[ $# -gt 0 ]] || cargo build --release --locked --manifest-path "$root/Cargo.toml"
PATH=$(dirname "$("$root/hack/tools.sh" kustomize)"):$PATH

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
mkdir -p "$work/input/base"
cat >"$work/input/base/shop.yaml" <<'YAML'
apiVersion: argoproj.io/v1alpha1
kind: Rollout
metadata: {name: shop}
spec:
  progressDeadlineAbort: true
  selector: {matchLabels: {app: shop}}
  template:
    metadata: {labels: {app: shop}}
    spec: {containers: [{name: app, image: shop}]}
  strategy:
    canary:
      steps:
      - setWeight: 20
      - analysis: {templates: [{templateName: smoke}]}
---
apiVersion: argoproj.io/v1alpha1
kind: AnalysisTemplate
metadata: {name: smoke}
spec:
  metrics:
  - name: success
    count: 5
    interval: 1m
    successCondition: result[0] > 0.9
    provider:
      prometheus: {address: "http://prometheus:9090", query: "avg(up)"}
YAML
echo 'resources: [shop.yaml]' >"$work/input/base/kustomization.yaml"
for ((team = 0; team < overlays; team++)); do
  mkdir "$work/input/team-$team"
  cat >"$work/input/team-$team/kustomization.yaml" <<YAML
resources: [../base]
namespace: team-$team
patches:
- target: {kind: AnalysisTemplate}
  patch: |
    - {op: add, path: /spec/metrics/0/failureLimit, value: 5}
YAML
done

# A process that has ended keeps its times in /proc until its parent waits for it, which sleep never does.
printf '%-4s %8s %10s %16s %7s\n' run overlays our-cpu-s kustomize-cpu-s ratio
for run in 1 2 3; do
  (
    "$binary" check "$work/input" --render required >"$work/report" &
    echo $! >"$work/pid.$run"
    exec sleep 600
  ) &
  parent=$!
  until [[ -s $work/pid.$run ]] && read -ra stat <"/proc/$(<"$work/pid.$run")/stat" && [[ ${stat[2]} == Z ]]; do
    kill -0 "$parent"
    sleep 0.2
  done
  kill "$parent"
  grep -q "($overlays targets rendered): $overlays denials" "$work/report" || {
    echo "$0: check did not find one denial in each overlay" >&2
    exit 2
  }
  awk -v run="$run" -v overlays="$overlays" -v tick="$(getconf CLK_TCK)" \
    -v ours=$((stat[13] + stat[14])) -v theirs=$((stat[15] + stat[16])) \
    'BEGIN { printf "%-4d %8d %10.2f %16.2f %7.3f\n", run, overlays, ours / tick, theirs / tick, ours / theirs }'
  ((5 * (stat[13] + stat[14]) < stat[15] + stat[16])) || status=1
done
exit "${status:-0}"
