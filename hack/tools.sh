#!/usr/bin/env bash
# Installs what the machine lacks, and prints the folder that holds the programs.
#   tools.sh cluster   what the test cluster needs (the default)
#   tools.sh lint      golangci-lint
set -euo pipefail

kubernetes=1.34.3
etcd=v3.6.17
golangci_lint=2.12.2

# The same place as Go's os.UserCacheDir, where test/cluster looks.
case $(uname) in
  Darwin) cache=$HOME/Library/Caches/installer ;;
  *) cache=${XDG_CACHE_HOME:-$HOME/.cache}/installer ;;
esac

die() { echo "tools.sh: $*" >&2; exit 1; }

# conda PREFIX PACKAGE...: the stamp is written last, so an interrupted install is repeated.
conda() {
  local prefix=$1 verb=create; shift
  grep -qsxF "$*" "$prefix/.installed" && return
  command -v micromamba >/dev/null ||
    die "micromamba is needed to install $*: get it with your package manager (brew install micromamba), or as the Mamba project's installation guide describes, and put it on PATH"
  echo "installing $*" >&2
  [[ -d $prefix/conda-meta ]] && verb=install
  micromamba "$verb" --yes --quiet --prefix "$prefix" --channel conda-forge "$@" >&2
  echo "$*" >>"$prefix/.installed"
}

debian() {
  if PATH=$PATH:/usr/sbin:/sbin hash containerd ctr ip iptables conntrack 2>/dev/null &&
    [[ -x /usr/lib/cni/bridge || -x /opt/cni/bin/bridge ]]; then
    return
  fi
  local packages=(containerd containernetworking-plugins iproute2 iptables conntrack)
  command -v apt-get >/dev/null || die "install your distribution's equivalents of: ${packages[*]}"
  echo "installing ${packages[*]}" >&2
  apt-get update -qq >&2
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${packages[@]}" >&2
}

# The packaged etcd 3.4 is too old for streaming lists.
build_etcd() (
  local target=$cache/tools/bin/etcd
  [[ $("$target" --version 2>/dev/null) == *"Version: ${etcd#v}"* ]] && return
  echo "building etcd $etcd" >&2
  module=$(mktemp -d)
  trap 'rm -rf "$module"' EXIT
  cd "$module"
  go mod init etcd 2>/dev/null
  go get -tool "go.etcd.io/etcd/server/v3@$etcd" 2>log || die "fetching etcd: $(tail log)"
  CGO_ENABLED=0 go build -o "$target" go.etcd.io/etcd/server/v3
)

engine_answers() { docker info >/dev/null 2>&1 || podman info >/dev/null 2>&1; }

cluster() {
  local backend=${INSTALLER_TEST_BACKEND:-}
  if [[ -z $backend ]] && engine_answers; then backend=kind; fi
  if [[ $backend == kind ]]; then
    conda "$cache/tools" "kubernetes-client=$kubernetes"
    return
  fi
  [[ $(uname) == Linux && $(id -u) == 0 ]] || die "the test cluster needs a running Docker or Podman engine, or root on Linux"
  debian
  conda "$cache/tools" kubernetes-{server,node,client}="$kubernetes" runc coredns
  build_etcd
}

case ${1:-cluster} in
  cluster) cluster; echo "$cache/tools/bin" ;;
  lint) conda "$cache/lint" "golangci-lint=$golangci_lint"; echo "$cache/lint/bin" ;;
  *) die "usage: tools.sh [cluster|lint]" ;;
esac
