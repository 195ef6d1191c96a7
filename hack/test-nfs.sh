#!/usr/bin/env bash
# Runs the test with Debian's NFS-Ganesha and libnfs. Needs root on Debian 12.
# The packages are unpacked and not installed, so no service is started or enabled.
set -euo pipefail
cd "$(dirname "$0")/.."

root=$PWD/.tools/nfs-ganesha
if [[ ! -e $root/.complete ]]; then
  debs=$(mktemp -d)
  trap 'rm -rf "$debs"' EXIT
  mkdir -p "$debs/partial" "$root"
  apt-get update -qq
  apt-get install -qq --download-only --reinstall --no-install-recommends \
    -o Dir::Cache::archives="$debs" -o APT::Sandbox::User=root \
    nfs-ganesha nfs-ganesha-vfs libnfs-utils iproute2
  for deb in "$debs"/*.deb; do
    dpkg --extract "$deb" "$root"
  done
  touch "$root/.complete"
fi
NFS_GANESHA_ROOT=$root cargo test --locked --workspace --test cluster -- --ignored real_ganesha
