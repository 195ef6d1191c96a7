#!/usr/bin/env bash
# Puts what the image needs into FOLDER/out: a static binary, and this system's CA certificates.
# It needs glibc 2.34 or later, which resolves host names without loading a library.
set -euo pipefail

profile=${1:?usage: build-static.sh PROFILE FOLDER}
mkdir -p "${2:?usage: build-static.sh PROFILE FOLDER}/out"
out=$(cd "$2/out" && pwd)
cd "$(dirname "$0")/.."

# Only the last link is static, so the dependencies of any other build are used again.
cargo rustc --locked --profile "$profile" --bin gardener-worker -- -C target-feature=+crt-static
install -m 755 "${CARGO_TARGET_DIR:-target}/${profile/#dev/debug}/gardener-worker" "$out"
install -m 644 /etc/ssl/certs/ca-certificates.crt "$out"
