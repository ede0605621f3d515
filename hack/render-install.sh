#!/usr/bin/env bash
# Writes install.yaml from the chart's default values. With --check, fails if it is out of date.
set -euo pipefail
cd "$(dirname "$0")/.."
helm=$(hack/tools.sh helm)

render() {
  cat <<'YAML'
# Rendered from charts/rollout-guard by hack/render-install.sh. Set the image first: docs/install.md.
apiVersion: v1
kind: Namespace
metadata:
  name: rollout-guard
  labels:
    pod-security.kubernetes.io/enforce: restricted
YAML
  "$helm" template rollout-guard charts/rollout-guard --namespace rollout-guard --kube-version 1.30.0 | grep -v '^$'
}

rendered=$(render)
if [[ ${1:-} != --check ]]; then
  echo "$rendered" >install.yaml
elif ! diff -u install.yaml - <<<"$rendered"; then
  echo "install.yaml is out of date: run hack/render-install.sh" >&2
  exit 1
fi
