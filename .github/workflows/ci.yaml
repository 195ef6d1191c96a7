name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

env:
  RUSTUP_TOOLCHAIN: "1.95"

jobs:
  check:
    name: ${{ matrix.run }}
    runs-on: ubuntu-24.04
    timeout-minutes: 60
    strategy:
      fail-fast: false
      matrix:
        run:
          - .ci/run
          - make test-install
          - make kind-up kind-test kind-down
          - sudo --preserve-env env "PATH=$PATH" make test-image
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
          # `cargo install --git` cannot read a shallow clone.
          fetch-depth: 0
      - run: rustup toolchain install "$RUSTUP_TOOLCHAIN" --profile minimal --component clippy,rustfmt
      - uses: Swatinem/rust-cache@v2
        with:
          key: ${{ strategy.job-index }}
      - uses: actions/setup-go@v5
        with:
          go-version-file: hack/go.mod
          cache-dependency-path: hack/go.sum
      # The tests install etcd, kube-apiserver and helm with it.
      - uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - run: ${{ matrix.run }}
