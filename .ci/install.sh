# shellcheck shell=bash
# Functions that install what is missing, saying so first. Sourced by bazelw and the scripts in this folder.

tool_cache="${TPE_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/tpe}"
os_release="${TPE_OS_RELEASE:-/etc/os-release}"

say() { echo "tpe: $*" >&2; }

give_up() {
  say "$@"
  exit 1
}

is_debian_12() { grep -qsx ID=debian "$os_release" && grep -qx 'VERSION_ID="12"' "$os_release"; }

# install_debian PACKAGE...
install_debian() {
  local package missing=() as_root=()
  for package in "$@"; do
    [[ "$(dpkg-query -W -f='${db:Status-Status}' "$package" 2>/dev/null)" == installed ]] || missing+=("$package")
  done
  ((${#missing[@]} > 0)) || return 0
  is_debian_12 || give_up "this is not Debian 12, so nothing is installed for you. These Debian packages are missing:
  ${missing[*]}
Either work in a debian:12 container that has micromamba, or install their equivalents and Bazel 6, point the
three paths in WORKSPACE at your copies of its rule sets, and run bazel itself. The library alone needs only
CMake and a C++20 compiler: see docs/use/install.md."

  local by_hand="as root, run: apt-get install ${missing[*]}"
  if ((EUID != 0)); then
    command -v sudo >/dev/null || give_up "packages are missing and there is no sudo; $by_hand"
    as_root=(sudo)
  fi
  say "installing Debian packages: ${missing[*]}"
  local apt=("${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get -qq -o DPkg::Lock::Timeout=240)
  "${apt[@]}" update >&2 || say "apt-get update failed; trying with the package lists as they are"
  "${apt[@]}" install -y --no-install-recommends "${missing[@]}" >&2 || give_up "that failed; $by_hand"
}

# conda_prefix NAME[=VERSION]: prints the folder where that conda-forge package is installed.
conda_prefix() {
  local prefix="$tool_cache/${1/=/-}" installer
  if [[ ! -e "$prefix/.complete" ]]; then
    installer="$(command -v micromamba || command -v mamba || command -v conda)" ||
      give_up "$1 is needed. Install it, or install micromamba or conda so that it can come from conda-forge."
    say "installing $1 from conda-forge into $prefix"
    rm -rf "$prefix"
    "$installer" create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge "$1" >&2 ||
      give_up "could not install $1 from conda-forge"
    touch "$prefix/.complete"
  fi
  echo "$prefix"
}
