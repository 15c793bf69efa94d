# shellcheck shell=bash
# What tests/run, examples/demo and .ci/run share: installing what is missing, and building.
# Source it from the top of the checkout.

# shellcheck disable=SC2034  # Used by the scripts that source this.
build_packages=(
  ca-certificates ccache cmake doctest-dev g++ libcli11-dev libcpp-httplib-dev libcrypt-dev libcurl4-openssl-dev
  libfmt-dev libre2-dev libssl-dev libyaml-cpp-dev libyaml-dev ninja-build nlohmann-json3-dev openssl pkg-config python3
  zlib1g-dev
)
# shellcheck disable=SC2034
test_packages=(dpkg-dev file fish graphviz groff-base zsh)

export PYTHONDONTWRITEBYTECODE=1
# These let ccache serve a checkout in another folder too.
export CCACHE_SLOPPINESS=include_file_mtime,include_file_ctime
export CCACHE_BASEDIR=$PWD CCACHE_NOHASHDIR=1

install_packages() {
  if ! command -v dpkg-query >/dev/null; then
    echo "This is not Debian, so nothing is installed. Your system's form of these is needed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package in "$@"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  ((EUID == 0)) || as_root=(sudo)
  echo "Installing ${missing[*]}" >&2
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_tool PROGRAM PACKAGE [FOLDER]: puts a program that Debian 12 lacks on PATH, from conda-forge. Fails if it cannot.
install_tool() {
  local prefix=${XDG_CACHE_HOME:-$HOME/.cache}/davit/${3:-$1} conda
  PATH=$prefix/bin:$PATH
  [[ ! -x $prefix/bin/$1 ]] || return 0
  if conda=$(command -v micromamba || command -v mamba || command -v conda); then
    "$conda" create -q -y -p "$prefix" --override-channels -c conda-forge "$2" >&2
  elif ! command -v "$1" >/dev/null; then
    echo "Install $1, or micromamba so that it can be installed." >&2
    return 1
  fi
}

# crane serves the tests an OCI registry.
install_renderers() {
  # helmfile brings a Helm of its own, which the next comes before.
  install_tool helmfile helmfile=1 && install_tool helm kubernetes-helm=4 && install_tool kustomize kustomize=5 && install_tool sops go-sops=3 &&
    install_tool age age && install_tool crane crane &&
    (install_tool helm kubernetes-helm=3.17 helm3) && export DAVIT_HELM3_BIN=${XDG_CACHE_HOME:-$HOME/.cache}/davit/helm3/bin
}

# build PRESET [TARGET...]
build() {
  local preset=$1
  shift
  cmake --preset "$preset" --log-level WARNING >/dev/null
  cmake --build "build/$preset" --parallel "$(nproc)" --target "${@:-all}"
}
