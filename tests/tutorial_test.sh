#!/usr/bin/env bash
# Runs the commands of docs/tutorial.md and of examples/stuck as they stand, with the davit of a build folder.
set -euo pipefail
# shellcheck source=tests/scratch.sh
source tests/scratch.sh
DAVIT_KUBE_FRUGAL=1 python3 "$source/tests/cluster/cluster.py" start cluster
mkdir bin
ln -s "${DAVIT_TEST_PROGRAM:-$1/bin/davit}" bin/davit
export HOME=$scratch KUBECONFIG=$scratch/cluster/kubeconfig PATH=$scratch/bin:$scratch/cluster:$PATH

# A block of text holds lines that the block of commands before it prints.
block='' commands='' checked=0
while IFS= read -r line; do
  if [[ $line == '```'* ]]; then
    if [[ $block == sh ]]; then bash -ec "$commands" </dev/null 2>&1 | tee output; fi
    block=${line#'```'} commands=''
  elif [[ $block == sh ]]; then
    commands+=$line$'\n'
  elif [[ $block == text ]]; then
    grep -qF -- "$line" output || { echo "The tutorial expects: $line" >&2 && exit 1; }
    checked=$((checked + 1))
  fi
done <"$source/docs/tutorial.md"
((checked > 0))

ln -s "$source/examples" examples
bash -ec "$(sed -n 's/^#   //p' examples/stuck/team.yaml)" | tee output
grep -qF "it cleans up as ServiceAccount/reconciler, which is gone" output
grep -qF "Nothing remains." output
[[ -z $(kubectl get namespace team --ignore-not-found) ]]
