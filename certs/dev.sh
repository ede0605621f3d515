#!/usr/bin/env bash
# Makes a CA, a serving certificate and a client certificate for development, with openssl.
#
#   certs/dev.sh [FOLDER [DNS NAME...]]
#
# FOLDER is certs/dev, which git ignores. The serving certificate is for loopback, the chart's
# default Service and the names given. A CA that is already in the folder is used again.
set -euo pipefail

folder=${1:-$(dirname "$0")/dev}
names=IP:127.0.0.1,IP:::1,DNS:localhost,DNS:rollout-guard.rollout-guard.svc
for name in "${@:2}"; do names+=,DNS:$name; done

umask 077
mkdir -p "$folder"
cd "$folder"

# Takes the files' name, the subject, the extensions, and then flags that say who signs.
issue() {
  local file=$1 subject=$2 extensions=$3 log
  shift 3
  openssl ecparam -name prime256v1 -genkey -noout -out "$file.key"
  log=$(openssl req -new -key "$file.key" -subj "/CN=$subject" |
    openssl x509 -req -sha256 -days 365 -set_serial "0x$(openssl rand -hex 16)" \
      -extfile <(printf '%b\n' "$extensions") -out "$file.crt" "$@" 2>&1) || { echo "$log" >&2 && exit 1; }
}

[[ -f ca.crt && -f ca.key ]] ||
  issue ca "rollout-guard development CA" "basicConstraints=critical,CA:TRUE\nkeyUsage=critical,keyCertSign" -signkey ca.key
issue tls rollout-guard "extendedKeyUsage=serverAuth\nsubjectAltName=$names" -CA ca.crt -CAkey ca.key
issue client kube-apiserver "extendedKeyUsage=clientAuth" -CA ca.crt -CAkey ca.key

echo "Wrote ca, tls and client, each as .crt and .key, to $PWD"
