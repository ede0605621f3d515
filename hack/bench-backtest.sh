#!/usr/bin/env bash
# Times `backtest` on a gate of three metrics at a 1m interval, over 7 and 70 days of made-up history
# in a real Prometheus on loopback. Beside it are the bare queries: each metric's range at a 1m step,
# one request a week, with curl. The server counts the requests. It needs GNU time and python3.
#
#   hack/bench-backtest.sh [BINARY [DAYS]]    # builds a release binary if none is given
set -euo pipefail
root=$(cd "$(dirname "$0")/.." && pwd)

binary=${1:-$root/target/release/rollout-guard} base=${2:-7}
[[ $# -gt 0 ]] || cargo build --release --locked --manifest-path "$root/Cargo.toml"
time=$(type -P gtime || type -P time) || { echo "$0: GNU time is not installed" >&2 && exit 2; }

dir=$(mktemp -d)
trap 'exec 8>&-; rm -rf "$dir"' EXIT
end=1772323200 until=2026-03-01T00:00:00Z
awk -v end=$end -v days=$((10 * base)) -f "$root/hack/made-up-history.awk" >"$dir/history.txt"
mkfifo "$dir/url"
exec 8> >(exec "$root/hack/prometheus.sh" "$dir/history.txt" >"$dir/url")
read -r url <"$dir/url"

get() { curl --fail --silent --show-error --noproxy '*' "$@"; }
served() { get "$url/metrics" | awk '/^prometheus_http_requests_total.*handler="\/api/ { n += $2 } END { print n + 0 }'; }
now() { date +%s%N; }

backtest() {
  "$time" --format %M --output "$dir/memory" "$binary" backtest "$root/examples/backtest/first-draft.yaml" \
    --arg service=shop --prometheus "$url" --until $until --since "$(date -u -d @$((end - days * 86400)) +%FT%TZ)" "$@"
}

# One curl, on one connection.
bare() {
  local query from to calls=()
  for query in "${queries[@]}"; do
    for ((from = end - days * 86400; from < end; from = to)); do
      to=$((from + 604800 < end ? from + 604800 : end))
      calls+=(--next --fail --noproxy '*' --data "query=$query&start=$from&end=$to&step=60" "$url/api/v1/query_range")
    done
  done
  get "${calls[@]:1}"
}

days=1
mapfile -t queries < <(backtest --format json | python3 -c 'import json, sys, urllib.parse
for metric in json.load(sys.stdin)["gates"][0]["metrics"]: print(urllib.parse.quote(metric["query"]))')
[[ ${#queries[@]} == 3 ]] || { echo "$0: expected three queries" >&2 && exit 2; }

printf '%5s %9s %12s %8s %6s %6s\n' days requests backtest-ms bare-ms ratio MiB
for days in "$base" $((10 * base)); do
  for _ in 1 2 3 4 5 6 7; do
    before=$(served) start=$(now)
    backtest >/dev/null
    took=$(($(now) - start)) requests=$(($(served) - before)) start=$(now)
    bare >/dev/null
    echo "$took" >>"$dir/$days.backtest" && echo $(($(now) - start)) >>"$dir/$days.bare"
  done
  # The medians.
  awk -v days="$days" -v requests="$requests" -v memory="$(<"$dir/memory")" \
    -v own="$(sort -n "$dir/$days.backtest" | sed -n 4p)" -v bare="$(sort -n "$dir/$days.bare" | sed -n 4p)" \
    'BEGIN { printf "%5d %9d %12.0f %8.0f %6.2f %6.1f\n", days, requests, own / 1e6, bare / 1e6, own / bare, memory / 1024 }'
done
