name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  binary:
    name: binary for ${{ matrix.arch }}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    strategy:
      matrix:
        include:
          - {arch: amd64, runner: ubuntu-24.04}
          - {arch: arm64, runner: ubuntu-24.04-arm}
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal
      - run: hack/build-static.sh release build
      - name: Check that the binary runs, and has the version of the tag
        run: test "$(build/out/gardener-worker --version)" = "gardener-worker ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.arch }}
          path: build

  publish:
    needs: binary
    runs-on: ubuntu-24.04
    timeout-minutes: 15
    permissions:
      contents: write
      packages: write
    env:
      GH_TOKEN: ${{ github.token }}
      REGISTRY: ghcr.io
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: actions/download-artifact@v4
        with:
          path: ${{ runner.temp }}/builds
      - run: hack/package-release.sh "$RUNNER_TEMP/builds" "$REGISTRY/${GITHUB_REPOSITORY_OWNER,,}" dist
      - name: Publish the image and the charts
        run: |
          home=$REGISTRY/${GITHUB_REPOSITORY_OWNER,,}
          image=$home/gardener-extension-worker:${GITHUB_REF_NAME#v}
          buildah login --username "$GITHUB_ACTOR" --password-stdin "$REGISTRY" <<<"$GH_TOKEN"
          helm registry login --username "$GITHUB_ACTOR" --password-stdin "$REGISTRY" <<<"$GH_TOKEN"
          buildah manifest push --all "$image" "docker://$image"
          for chart in dist/*.tgz; do helm push "$chart" "oci://$home/charts"; done
      - name: Publish the binaries
        run: gh release create "$GITHUB_REF_NAME" --verify-tag --notes-file CHANGELOG.md dist/*
