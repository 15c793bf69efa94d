#!/usr/bin/env bash
# Installs davit from a build folder, and runs the demo with the installed program.
set -euo pipefail
TMPDIR=$(mktemp -d)
export TMPDIR
clean_up() {
  for cluster in "$TMPDIR"/davit-demo-*/cluster; do
    if [[ -e $cluster ]]; then python3 tests/cluster/cluster.py stop "$cluster"; fi
  done
  rm -rf "$TMPDIR"
}
trap clean_up EXIT

cmake --install "$1" --prefix "$TMPDIR/prefix"
export DAVIT=$TMPDIR/prefix/bin/davit KUBECONFIG=$TMPDIR/own-kubeconfig
examples/demo --keep | tee "$TMPDIR/output"
for expected in "8 created" "web:1.4 -> web:1.5" "8 deleted"; do grep -qF "$expected" "$TMPDIR/output"; done
if command -v helm >/dev/null; then [[ $(grep -c "^Done in .*: 9 apps" "$TMPDIR/output") == 2 ]]; fi
[[ ! -e $KUBECONFIG ]]

# The lines that it prints work as they stand.
eval "$(grep '^  export ' "$TMPDIR/output")"
davit list -A
kubectl --cache-dir "$TMPDIR/cache" get namespace default
eval "$(tail -n 1 "$TMPDIR/output")"
[[ ! -e $KUBECONFIG ]]
if grep -qsE -- "(-dir|-file|--kubeconfig)[=]$TMPDIR/davit-demo" /proc/[0-9]*/cmdline; then
  echo "a process of the cluster outlived it" >&2
  exit 1
fi
