#!/usr/bin/env bash
# Installs the committed tree as a user would, outside the checkout, and puts each result to work:
# from `cargo package`, from git, and as the library of another crate.
set -euo pipefail

bin=$(cd "${1:?usage: test-install.sh FOLDER_WITH_THE_SANDBOX}" && pwd)
root=$(cd "$(dirname "$0")/.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
kubectl=$("$bin/sandbox" tool kubectl)
cp "$root/manifests/examples/local.yaml" "$work"
cd "$work"

# The dependencies are those that `make build` has compiled already.
export CARGO_TARGET_DIR=$work/target CARGO_PROFILE_DEV_DEBUG=false
mkdir -p target/debug
cp -a "$bin"/{.fingerprint,build,deps} target/debug

exercise() {
  "$1" render -f local.yaml >rendered.yaml
  grep -q '^kind: MachineDeployment$' rendered.yaml
  # shellcheck disable=SC2016 # The inner shell expands $0.
  "$bin/sandbox" up --delay 0 --controller "$1" -- sh -ec '
    "$0" apply -f local.yaml
    "$0" wait -n shoot--demo--local worker/local --timeout 2m --for jsonpath={.status.lastOperation.state}=Succeeded
  ' "$kubectl"
}

echo "== From cargo package"
git clone --quiet "$root" clone
cargo package --locked --no-verify --manifest-path clone/Cargo.toml --package gardener-worker
mkdir crate
tar -xzf target/package/gardener-worker-*.crate -C crate --strip-components 1
cargo install --debug --locked --path crate --root packaged

echo "== As a library"
cargo new --quiet --vcs none user
cargo add --manifest-path user/Cargo.toml --path crate
cp crate/Cargo.lock user
cp crate/src/main.rs user/src
cargo install --debug --path user --root library

echo "== From git"
cargo install --debug --locked --git "file://$work/clone" --root git gardener-worker

# Whatever the binaries need must be inside them.
rm -rf clone crate
for binary in packaged/bin/gardener-worker library/bin/user git/bin/gardener-worker; do
  echo "== $binary"
  exercise "$work/$binary"
done
