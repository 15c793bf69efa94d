# shellcheck shell=bash
# Source it from the top of the checkout. It goes to a new folder, which is removed at the end, after any control plane
# in its subfolder `cluster` has been stopped.
source=$PWD
scratch=$(mktemp -d)
clean_up() {
  if [[ -e $scratch/cluster ]]; then python3 "$source/tests/cluster/cluster.py" stop "$scratch/cluster"; fi
  rm -rf --one-file-system "$scratch"
}
trap clean_up EXIT
cd "$scratch" || exit
