#!/usr/bin/env bash
# Takes a Worker through its life, then stops a bad image. `make demo` runs this inside `sandbox up`.
set -euo pipefail

bin=$(cd "${1:?usage: demo.sh FOLDER_WITH_BINARIES}" && pwd)
cd "$(dirname "$0")/.."
kubectl=$("$bin/sandbox" tool kubectl)
PATH=$bin:$(dirname "$kubectl"):$PATH

example=manifests/examples/local.yaml
policy=manifests/examples/rollout-policy.yaml
namespace=shoot--demo--local

# This deletes machines, so it must never meet someone's real cluster.
if [[ $(kubectl config current-context 2>/dev/null) != sandbox ]]; then
  echo "This script runs only in the sandbox: use 'make demo'." >&2
  exit 1
fi

heading() {
  if [[ -t 1 && -z ${NO_COLOR:-} ]]; then
    printf '\n\033[1m== %s\033[0m\n' "$1"
  else
    printf '\n== %s\n' "$1"
  fi
}

# Prints a command, then runs it.
show() {
  printf '\n$ %s\n' "$*"
  "$@"
}

# Prints each new state of the Worker, until it has succeeded or is gone.
follow() {
  local fields='{.metadata.annotations.gardener\.cloud/operation}{.metadata.deletionTimestamp}|'
  fields+='{.status.lastOperation.state}|{.status.lastOperation.progress}|{.status.lastOperation.description}'
  local deadline=$((SECONDS + 300)) shown='' now pending state progress description
  while now=$(kubectl -n "$namespace" get worker local --ignore-not-found -o jsonpath="$fields"); do
    [[ -n $now ]] || return 0
    IFS='|' read -r pending state progress description <<<"$now"
    # While a request is pending, a success is that of the previous one.
    if [[ -n $state && ( -z $pending || $state != Succeeded ) && $description != "$shown" ]]; then
      printf '  %-10s %3s%%  %s\n' "$state" "$progress" "$description"
      shown=$description
    fi
    [[ -n $pending || $state != Succeeded ]] || return 0
    ((SECONDS < deadline)) || break
    sleep 0.3
  done
  echo "The Worker did not finish." >&2
  return 1
}

expect_none() {
  if [[ -n $2 ]]; then
    printf '%s:\n%s\n' "$1" "$2" >&2
    exit 1
  fi
}

heading "Create a Worker: one pool of four machines in two zones"
show kubectl apply -f "$example"
follow
show gardener-worker status -n "$namespace"

edited() {
  sed '/^kind: Worker/,$ s/version: 1.0.0/version: 2.0.0/' "$example"
}

heading "See what changing the machine image from 1.0.0 to 2.0.0 would do"
edited | show gardener-worker plan -f -

heading "Change it"
old=$(kubectl -n "$namespace" get machines -o name)
edited | kubectl apply -f - >/dev/null
follow
show gardener-worker status -n "$namespace"
expect_none "Not replaced" "$(kubectl -n "$namespace" get machines -o name | grep -Fx "$old")"

heading "Ask why the first machine has gone"
first=${old%%$'\n'*}
show gardener-worker history -n "$namespace" "${first#*/}"

heading "Check that nothing is left to do"
show gardener-worker plan -A --fail-on change

heading "Delete the Worker"
show kubectl -n "$namespace" delete worker local --wait=false
follow
left=$(kubectl -n "$namespace" get machinedeployments,machinesets,machines,machineclasses -o name)
expect_none "Left behind" "$left"

# The example as shoot number $1, with the image version $2. Nodes of version 2.0.0 now go bad.
shoot() {
  sed -e "s/$namespace/shoot--demo--s$1/" -e 's/node:2.0.0/node:bad/' \
    -e "/kind: Shoot/,/namespace:/ s/name: local/name: s$1/" \
    -e "/^kind: Worker/,$ s/version: 1.0.0/version: $2/" "$example"
  echo ---
}

ten_shoots() {
  for number in 01 02 03 04 05 06 07 08 09 10; do shoot "$number" "$1"; done | kubectl apply -f - >/dev/null
}

heading "A bad image goes to ten shoots, under a policy for the whole seed"
kubectl apply -f charts/gardener-extension-worker/files/rolloutpolicies.yaml >/dev/null
ten_shoots 1.0.0
kubectl wait workers -A --all --for=jsonpath='{.status.lastOperation.state}'=Succeeded --timeout=5m >/dev/null
show cat "$policy"
kubectl apply -f "$policy" >/dev/null
ten_shoots 2.0.0
kubectl wait -f "$policy" --for=jsonpath='{.status.haltedImages}'=1 --timeout=5m >/dev/null
deadline=$((SECONDS + 120))
until [[ $(gardener-worker rollout status -A | grep -cE ' (Halted|Stopped) ') == 10 ]] || ((SECONDS > deadline)); do
  sleep 0.5
done
show gardener-worker rollout status -A
reached=$(gardener-worker rollout status -A | awk '$2 == "Stopped" { print $1 }')
expect_none "More than two shoots got the image" "$(tail -n +3 <<<"$reached")"

heading "It has stopped after the first two. This is the way back for one of them"
show gardener-worker rollout status -n "$(head -n 1 <<<"$reached")"

printf "\nTo try your own, run 'make sandbox'.\n"
