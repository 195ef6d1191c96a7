#!/usr/bin/env bash
# Takes a Worker through its life. `make demo` runs this inside `sandbox up`.
set -euo pipefail

bin=$(cd "${1:?usage: demo.sh FOLDER_WITH_BINARIES}" && pwd)
cd "$(dirname "$0")/.."
kubectl=$("$bin/sandbox" tool kubectl)
PATH=$bin:$(dirname "$kubectl"):$PATH

example=manifests/examples/local.yaml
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

heading "Check that nothing is left to do"
show gardener-worker plan -A --fail-on change

heading "Delete the Worker"
show kubectl -n "$namespace" delete worker local --wait=false
follow
left=$(kubectl -n "$namespace" get machinedeployments,machinesets,machines,machineclasses -o name)
expect_none "Left behind" "$left"
printf "\nThe Worker and its machines are gone. To try your own, run 'make sandbox'.\n"
