#!/usr/bin/env bash
# Shows backtest on a real Prometheus on loopback, filled with a week of made-up history.
# With --keep, the server stays up afterwards. ROLLOUT_GUARD names a binary that is built already.
set -euo pipefail
cd "$(dirname "$0")/.."

keep=${1:-}
[[ $# -le 1 && ${keep:---keep} == --keep ]] || { echo "usage: hack/demo.sh --backtest [--keep]" >&2 && exit 2; }
guard=${ROLLOUT_GUARD:-$(cargo build --locked --message-format=json-render-diagnostics | sed -n 's/.*"executable":"\([^"]*\)".*/\1/p')}

say() { printf '\n== %s\n' "$*"; }
utc() { date -u -d "@$1" +%FT%TZ 2>/dev/null || date -u -r "$1" +%FT%TZ; }

# Runs a backtest, and expects this exit status of it.
backtest() {
  local expected=$1 status=0
  shift
  echo "\$ rollout-guard backtest $* --prometheus $url" >&2
  "$guard" backtest "$@" --prometheus "$url" || status=$?
  [[ $status == "$expected" ]] || { echo "$0: expected exit status $expected, not $status" >&2 && exit 1; }
}

say "Starting Prometheus with a week of MADE-UP history"
dir=$(mktemp -d)
trap 'exec 8>&-; rm -rf "$dir"' EXIT
end=$(($(date +%s) / 60 * 60))
awk -v end=$end -v days=7 -f hack/made-up-history.awk >"$dir/history.txt"
mkfifo "$dir/url"
exec 8> >(exec hack/prometheus.sh "$dir/history.txt" >"$dir/url")
read -r url <"$dir/url"
known=(--arg service=shop --incident "$(utc $((end - 180000)))..$(utc $((end - 177600)))")

say "A misspelt service: does the query find anything?"
backtest 0 examples/backtest/first-draft.yaml --arg service=shopp --since 1d |
  awk '/^warn.query-finds/ && !seen++, /^$/'

say "A first draft: would it have worked last week?"
backtest 1 examples/backtest/first-draft.yaml "${known[@]}" --max-abort-rate 2%

say "After tuning, the same check passes"
backtest 0 examples/backtest/tuned.yaml "${known[@]}" --max-abort-rate 2% | sed -n '3,/^$/p'

page=${CARGO_TARGET_DIR:-target}/backtest.html
mkdir -p "${page%/*}"
say "The first draft as a page of charts: $page"
backtest 0 examples/backtest/first-draft.yaml "${known[@]}" --format html >"$page"

if [[ -n $keep ]]; then
  say "Prometheus is at $url. Press Enter to stop it."
  read -r _
fi
