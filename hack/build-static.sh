#!/usr/bin/env bash
# Builds a static Linux binary into FOLDER/rollout-guard. For another architecture than this
# machine's, install its Rust target and Debian's crossbuild-essential-ARCH first.
#
#   hack/build-static.sh amd64|arm64 FOLDER
set -euo pipefail

case ${1:-}:${2:-} in
  amd64:?*) cpu=x86_64 ;;
  arm64:?*) cpu=aarch64 ;;
  *) echo "usage: hack/build-static.sh amd64|arm64 FOLDER" >&2 && exit 2 ;;
esac
mkdir -p "$2"
out=$(cd "$2" && pwd)
target=$cpu-unknown-linux-gnu
cd "$(dirname "$0")/.."

flags="${RUSTFLAGS:-} -C target-feature=+crt-static"
[[ $(uname -m) == "$cpu" ]] || flags+=" -C linker=$cpu-linux-gnu-gcc"
RUSTFLAGS=$flags cargo build --release --locked --bin rollout-guard --target "$target"
install -m 755 "${CARGO_TARGET_DIR:-target}/$target/release/rollout-guard" "$out/"
