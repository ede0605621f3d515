#!/usr/bin/env bash
# Starts a real Prometheus on loopback with the history in an OpenMetrics file, and prints its
# address. It scrapes nothing, and runs until standard input closes.
#
#   hack/prometheus.sh history.txt
set -euo pipefail
hack=$(cd "$(dirname "$0")" && pwd)
[[ $# == 1 ]] || { echo "usage: hack/prometheus.sh FILE" >&2 && exit 2; }
prometheus=$("$hack/tools.sh" prometheus)
promtool=$("$hack/tools.sh" promtool)

dir=$(mktemp -d)
trap 'wait; rm -rf "$dir"' EXIT
: >"$dir/config.yaml"
# promtool reads the whole file once for each block.
"$promtool" tsdb create-blocks-from openmetrics --quiet --max-block-duration=500h "$1" "$dir/data" >&2

# Prometheus does not say which port it got for 0.
exec 3<&0
for _ in 1 2 3 4 5; do
  address=127.0.0.1:$((20000 + RANDOM % 12000))
  : >"$dir/log"
  "$hack/tether.sh" "$prometheus" --config.file="$dir/config.yaml" --web.listen-address="$address" \
    --storage.tsdb.path="$dir/data" --storage.tsdb.retention.time=100y <&3 >"$dir/log" 2>&1 &
  while kill -0 $! 2>/dev/null; do
    if grep -q 'Server is ready' "$dir/log"; then
      echo "http://$address"
      wait $! 2>/dev/null || true
      exit
    fi
    sleep 0.1
  done
done
tail -n 20 "$dir/log" >&2
exit 1
