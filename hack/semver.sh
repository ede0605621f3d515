#!/usr/bin/env bash
# Fails if Rust code that compiled against the released commit would not compile against this tree.
set -euo pipefail
shopt -s inherit_errexit 2>/dev/null || true
cd "$(dirname "$0")/.."

released=9710716
tool_version=0.51.0

tool=$(command -v cargo-semver-checks) || {
  root=$PWD/.tools/cargo-semver-checks-$tool_version
  tool=$root/bin/cargo-semver-checks
  [[ -x $tool ]] || cargo install --locked --version "$tool_version" --root "$root" cargo-semver-checks
}

target=$(cargo metadata --format-version 1 --no-deps | sed 's/.*"target_directory":"\([^"]*\)".*/\1/')
work=$target/semver
mkdir -p "$work" .tools

# rustdoc's JSON is unstable. Only rustdoc may see the variable that unlocks it: the build scripts of
# dependencies watch it, and everything would be compiled again.
cat >"$work/rustdoc" <<'END'
#!/bin/sh
RUSTC_BOOTSTRAP=rollout_guard exec rustdoc "$@"
END
chmod +x "$work/rustdoc"

# Writes to $1 the API of the tree that comes as a tar archive on standard input.
describe() {
  rm -rf "$work/tree" "$target/doc/rollout_guard.json"
  mkdir "$work/tree"
  tar -xmf - -C "$work/tree"
  # The tool takes what is hidden from the docs for private, but those paths are promised too.
  find "$work/tree/src" -name '*.rs' -exec perl -pi -e 's/#!?\[doc\(hidden\)\]//g' {} +
  RUSTDOC=$work/rustdoc cargo rustdoc --locked --lib --manifest-path "$work/tree/Cargo.toml" \
    --target-dir "$target" -- -Z unstable-options --output-format json \
    --document-private-items --document-hidden-items --cap-lints allow
  mv "$target/doc/rollout_guard.json" "$1"
}

# The format of the JSON changes with the compiler.
baseline=.tools/api-$released-rust-$(rustdoc --version | cut -d' ' -f2).json
if [[ ! -f $baseline ]]; then
  git archive --output "$work/tree.tar" "$released"
  describe "$baseline" <"$work/tree.tar"
fi
git ls-files -z --cached --others --exclude-standard |
  while IFS= read -rd '' file; do [[ ! -f $file ]] || printf '%s\0' "$file"; done |
  tar -cf "$work/tree.tar" --null -T -
describe "$work/current.json" <"$work/tree.tar"

"$tool" semver-checks --release-type minor \
  --baseline-rustdoc "$baseline" --current-rustdoc "$work/current.json"
