#!/usr/bin/env bash
# Runs etcd and kube-apiserver on loopback in a temporary folder, until standard input closes.
#
#   hack/control-plane.sh [--service-proxy] [KUBE-APISERVER FLAG...]
#
# Once the API server is ready it prints the folder, which holds `kubeconfig` and the logs. The
# input lines `stop` and `start` stop and start the API server; each is answered with a line.
# With --service-proxy, the API server reaches Services by HTTP CONNECT on FOLDER/services.sock.
set -euo pipefail

hack=$(cd "$(dirname "$0")" && pwd)
etcd=$("$hack/tools.sh" etcd)
apiserver=$("$hack/tools.sh" kube-apiserver)
kubectl=$("$hack/tools.sh" kubectl)
unset http_proxy https_proxy all_proxy HTTP_PROXY HTTPS_PROXY ALL_PROXY

dir=$(mktemp -d "${TMPDIR:-/tmp}/rollout-guard.XXXXXX")
etcd_pid='' apiserver_pid=''

# Descriptors 7 and 8 are the tethers of etcd and the API server.
stop_apiserver() {
  exec 8>&-
  while kill -0 "$apiserver_pid" 2>/dev/null; do sleep 0.05; done
}

clean_up() {
  stop_apiserver
  exec 7>&-
  while kill -0 "$etcd_pid" 2>/dev/null; do sleep 0.05; done
  rm -rf "$dir"
}
trap clean_up EXIT
trap 'exit 1' HUP INT TERM PIPE

fail() {
  echo "hack/control-plane.sh: $1 did not start. The end of its log:" >&2
  tail -n 20 "$dir/$1.log" >&2
  exit 1
}

# Waits for a command to succeed, while the process lives and for three minutes at most.
await() {
  local pid=$1 deadline=$((SECONDS + 180))
  shift
  until "$@" >/dev/null 2>&1 </dev/null; do
    kill -0 "$pid" 2>/dev/null && ((SECONDS < deadline)) || return 1
    sleep 0.25
  done
}

# Below the range that the kernel hands out, so that the port is still free after a `stop`.
random_port() {
  echo $((20000 + RANDOM % 12000))
}

# Runs a start function with new ports for as long as the ones that it got were taken.
on_free_port() {
  until "$1" "$(random_port)"; do
    grep -q 'address already in use' "$dir/$2.log" || fail "$2"
  done
}

start_etcd() {
  local peer=http://127.0.0.1:$(($1 + 1))
  etcd_url=http://127.0.0.1:$1
  rm -rf "$dir/etcd" "$dir/etcd.log"
  exec 7> >(exec "$hack/tether.sh" "$etcd" --data-dir="$dir/etcd" \
    --listen-client-urls="$etcd_url" --advertise-client-urls="$etcd_url" \
    --listen-peer-urls="$peer" --initial-advertise-peer-urls="$peer" \
    --initial-cluster="default=$peer" --unsafe-no-fsync >"$dir/etcd.log" 2>&1)
  etcd_pid=$!
  await "$etcd_pid" grep -q 'ready to serve client requests' "$dir/etcd.log"
}

# The key that the API server makes for itself also signs ServiceAccount tokens. Its watch cache
# is off because streaming lists fail on etcd 3.4.
start_apiserver() {
  port=$1
  write_kubeconfig
  rm -f "$dir/kube-apiserver.log"
  exec 8> >(exec "$hack/tether.sh" "$apiserver" --etcd-servers="$etcd_url" --cert-dir="$dir/pki" \
    --bind-address=127.0.0.1 --advertise-address=127.0.0.1 --secure-port="$port" \
    --endpoint-reconciler-type=none --service-cluster-ip-range=10.96.0.0/16 \
    --token-auth-file="$dir/tokens.csv" --authorization-mode=RBAC \
    --service-account-issuer=https://kubernetes.default.svc \
    --service-account-key-file="$dir/pki/apiserver.key" \
    --service-account-signing-key-file="$dir/pki/apiserver.key" \
    --watch-cache=false ${flags[@]+"${flags[@]}"} >"$dir/kube-apiserver.log" 2>&1 7>&-)
  apiserver_pid=$!
  await "$apiserver_pid" grep -q 'Serving securely' "$dir/kube-apiserver.log" &&
    await "$apiserver_pid" "$kubectl" --kubeconfig="$dir/kubeconfig" get --raw=/readyz
}

write_kubeconfig() {
  cat >"$dir/kubeconfig" <<YAML
apiVersion: v1
kind: Config
clusters: [{name: local, cluster: {server: "https://127.0.0.1:$port", certificate-authority: "$dir/pki/apiserver.crt"}}]
users: [{name: admin, user: {token: "$token"}}]
contexts: [{name: local, context: {cluster: local, user: admin}}]
current-context: local
YAML
}

umask 077
token=$(od -An -N16 -tx1 /dev/urandom | tr -d ' \n')
echo "$token,admin,admin,system:masters" >"$dir/tokens.csv"

flags=("$@")
if [[ ${1:-} == --service-proxy ]]; then
  flags[0]=--egress-selector-config-file=$dir/egress.yaml
  cat >"$dir/egress.yaml" <<YAML
apiVersion: apiserver.k8s.io/v1beta1
kind: EgressSelectorConfiguration
egressSelections:
  - name: cluster
    connection: {proxyProtocol: HTTPConnect, transport: {uds: {udsName: "$dir/services.sock"}}}
YAML
fi

on_free_port start_etcd etcd
on_free_port start_apiserver kube-apiserver
echo "$dir"

while read -r command; do
  case $command in
    stop) stop_apiserver ;;
    start) start_apiserver "$port" || fail kube-apiserver ;;
    *) echo "hack/control-plane.sh: expected stop or start, not '$command'" >&2 ;;
  esac
  echo "$command"
done
