#!/usr/bin/env bash
# Packages a release, and publishes nothing. Needs Buildah and Helm.
#
#   package-release.sh BUILDS REGISTRY DIST
#
# BUILDS has a folder for each architecture that build-static.sh has filled. The image for all of
# them is left in Buildah's store. DIST gets the binaries, the charts and their checksums.
set -euo pipefail

builds=$(cd "${1:?usage: package-release.sh BUILDS REGISTRY DIST}" && pwd)
mkdir -p "${3:?usage: package-release.sh BUILDS REGISTRY DIST}"
dist=$(cd "$3" && pwd)
cd "$(dirname "$0")/.."
name=gardener-extension-worker
version=$(sed -n 's/^appVersion: //p' "charts/$name/Chart.yaml")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

for build in "$builds"/*; do
  arch=${build##*/}
  # An artifact of a workflow loses its mode.
  chmod 755 "$build/out/gardener-worker"
  buildah build --quiet --platform "linux/$arch" --build-context "build=$build" --manifest "$2/$name:$version" .
  tar -czf "$dist/gardener-worker-$version-linux-$arch.tar.gz" LICENSE -C "$build/out" gardener-worker
done

# The published charts name the published image.
cp -r charts/gardener-extension-* "$work"
sed -i -e "s|^  repository: $name\$|  repository: $2/$name|" -e '/No image is published/d' "$work"/*/values.yaml
helm package --destination "$dist" "$work"/*
(cd "$dist" && sha256sum -- *gz >SHA256SUMS)
