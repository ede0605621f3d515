#!/usr/bin/env bash
# Times `check` on 2,500, 5,000 and 10,000 files, to show its speed, its memory and how both grow.
# The files are the test cases, half of them faulty, copied into one folder for each team, so every
# name is defined hundreds of times. It needs GNU time.
#
#   hack/bench-check.sh [BINARY]    # builds a release binary if none is given
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

binary=${1:-$root/target/release/rollout-guard}
[[ $# -gt 0 ]] || cargo build --release --locked --manifest-path "$root/Cargo.toml"
time=$(type -P gtime || type -P time) || {
  echo "$0: GNU time is not installed" >&2
  exit 2
}

work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cases=("$root"/tests/data/cases/*.yaml)
teams=0

printf '%-8s %-7s %8s %8s %8s %12s\n' files format wall-s cpu-s MiB cpu-ms/file
for files in 2500 5000 10000; do
  for (( ; teams < files / 50; teams++)); do
    mkdir -p "$work/input/team-$teams"
    cp "${cases[@]:0:50}" "$work/input/team-$teams"
  done
  for format in text json sarif; do
    for _ in 1 2 3; do
      status=0
      "$time" --quiet --format '%e %U %S %M' --append --output "$work/$files.$format" \
        "$binary" check --format "$format" "$work/input" >/dev/null || status=$?
      [[ $status == 1 ]] || {
        echo "$0: check ended with $status, where the cases should give 1" >&2
        exit 2
      }
    done
    # The median of three, by wall time.
    sort -n "$work/$files.$format" | awk -v files="$files" -v format="$format" 'NR == 2 {
      cpu = $2 + $3
      printf "%-8d %-7s %8.2f %8.2f %8.0f %12.3f\n", files, format, $1, cpu, $4 / 1024, 1000 * cpu / files
    }'
  done
done
