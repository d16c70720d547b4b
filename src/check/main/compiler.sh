#!/usr/bin/env bash
# Installed as tpe-cc and tpe-c++: a compiler whose programs search their own schedules when they are run.
set -euo pipefail

self="$(readlink -f "$0")"
libraries="$(readlink -f "${self%/*}/@tpe_bin_to_LIBDIR@")"
headers="$(readlink -f "${self%/*}/@tpe_bin_to_INCLUDEDIR@")"
flags="${self%/*}/@tpe_bin_to_DATADIR@/tpe"

if [[ $self == *++ ]]; then read -ra compiler <<<"${TPE_CXX:-c++}"; else read -ra compiler <<<"${TPE_CC:-cc}"; fi

refuse() {
  echo "${self##*/}: $1" >&2
  exit 2
}

makes=program
has_input=false
given=()
for argument in "$@"; do
  case $argument in
    -c | -S | -E | -M | -MM | -r | -fsyntax-only) makes=no_link ;;
    -shared) [[ $makes == no_link ]] || makes=library ;;
    -fsanitize=thread) continue ;;
    -static | -static-pie | -static-libstdc++ | -fsanitize=*) refuse "$argument cannot be used with tpe::check" ;;
    - | [!-]*) has_input=true ;;
  esac
  given+=("$argument")
done
$has_input || exec "${compiler[@]}" "$@"

# The runtime goes before every library that it replaces a part of.
before=()
after=(-idirafter "$headers")
if [[ $makes != no_link ]]; then
  before=("-Wl,--push-state,--no-as-needed" -Xlinker "$libraries/libtpe_check_runtime.so" "-Wl,--pop-state")
  after+=(-Xlinker -rpath -Xlinker "$libraries" -Xlinker "$libraries/libtpe_check.a")
fi
[[ $makes != program ]] || after+=(-Xlinker "$libraries/libtpe_check_main.a")

version="$("${compiler[@]}" --version)" || refuse "cannot run ${compiler[*]}, which TPE_CC or TPE_CXX names"
if [[ $version == *clang* ]]; then
  after+=(--start-no-unused-arguments "@$flags/clang.flags" -fno-sanitize-link-runtime --end-no-unused-arguments)
else
  after+=("@$flags/gcc-driver.flags" "-specs=$flags/gcc.specs")
fi
exec "${compiler[@]}" "${before[@]}" "${given[@]}" "${after[@]}"
