#!/usr/bin/env bash
# Runs the extension on a kind cluster. The cluster's kubeconfig is kept apart from yours.
#
#   up        create, image and install; further arguments go to helm
#   create    create the cluster, unless it exists
#   image     build the image and load it into the cluster
#   install   install the CRDs and the chart; further arguments go to helm
#   test      run the end-to-end test
#   down      delete the cluster
#
# install and test need no Docker, and act on $E2E_KUBECONFIG if that is set.
set -euo pipefail

root=$(cd "$(dirname "$0")/.." && pwd)
cluster=${KIND_CLUSTER:-gardener-worker}
kind_kubeconfig=$root/.kind/$cluster.kubeconfig
kubeconfig=${E2E_KUBECONFIG:-$kind_kubeconfig}
[[ $kubeconfig == /* ]] || kubeconfig=$PWD/$kubeconfig
name=gardener-extension-worker
cd "$root"

fail() {
  echo "$1" >&2
  exit 1
}

need() {
  for program; do
    command -v "$program" >/dev/null || fail "$program is not on the PATH: install it first."
  done
}

need_cluster() {
  [[ -f $kubeconfig ]] || fail "There is no $kubeconfig: run 'make kind-up', or set E2E_KUBECONFIG."
}

create() {
  need docker kind
  mkdir -p .kind
  if grep -qxF "$cluster" <<<"$(kind get clusters)"; then
    kind export kubeconfig --name "$cluster" --kubeconfig "$kind_kubeconfig"
  else
    kind create cluster --name "$cluster" --kubeconfig "$kind_kubeconfig" --wait 3m
  fi
}

image() {
  need docker kind
  mkdir -p .kind
  docker build --build-arg "PROFILE=${PROFILE:-dev}" --iidfile .kind/image-id --tag "$name:kind" .
  kind load docker-image "$name:kind" --name "$cluster"
}

install() {
  need kubectl helm
  need_cluster
  local crds=${CRDS:-manifests/crds}
  kubectl --kubeconfig "$kubeconfig" apply --server-side -f "$crds"
  kubectl --kubeconfig "$kubeconfig" wait --for condition=Established --timeout 2m -f "$crds"
  # The tag never changes, so the image's ID is what rolls the pods. kind has no shoot for MCM to
  # join machines to: the test brings a simulated one.
  helm --kubeconfig "$kubeconfig" upgrade --install "$name" "charts/$name" \
    --namespace "$name" --create-namespace --wait --timeout 5m \
    --set image.tag=kind --set image.pullPolicy=Never --set mcm.mode=external \
    --set-string "podAnnotations.image-id=$(cat .kind/image-id 2>/dev/null)" "$@"
}

case ${1:-} in
  up)
    need docker kind kubectl helm
    kubeconfig=$kind_kubeconfig
    create
    image
    install "${@:2}"
    echo "export KUBECONFIG=$kubeconfig"
    ;;
  create | image | install) "$@" ;;
  test)
    need_cluster
    E2E_KUBECONFIG=$kubeconfig cargo test --locked --workspace --test cluster -- --ignored given_cluster
    ;;
  down)
    need kind
    kind delete cluster --name "$cluster" --kubeconfig "$kind_kubeconfig"
    rm -f "$kind_kubeconfig"
    ;;
  *)
    sed -n '2,11s/^# \{0,1\}//p' hack/kind.sh >&2
    exit 2
    ;;
esac
