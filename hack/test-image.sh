#!/usr/bin/env bash
# Builds the last stage of the Dockerfile with Buildah, and has a test run it as a kubelet would.
# Needs root. On Debian and Ubuntu it installs Buildah if that is missing.
set -euo pipefail
cd "$(dirname "$0")/.."

if ! command -v buildah >/dev/null; then
  apt-get update -qq
  apt-get install -qq --no-install-recommends buildah >/dev/null
fi
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
buildah=(buildah --root "$work/storage" --runroot "$work/run" --storage-driver vfs)

hack/build-static.sh "${PROFILE:-dev}" "$work/build"
"${buildah[@]}" build --quiet --isolation chroot --pull-never --build-context "build=$work/build" --tag worker .
"${buildah[@]}" inspect --type image worker >"$work/image.json"
root=$("${buildah[@]}" mount "$("${buildah[@]}" from --pull-never worker)")
IMAGE_ROOT=$root IMAGE_CONFIG=$work/image.json \
  cargo test --locked --workspace --test cluster -- --ignored image::
