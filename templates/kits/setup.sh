#!/usr/bin/env bash
# Installs what the assignment needs, on Debian or Ubuntu. Gradescope runs it once to make its image, and a students'
# workflow runs it before each check. Add here whatever else is needed.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
chmod +x "$here"/bin/*

install_packages() {
  local as_root=(env DEBIAN_FRONTEND=noninteractive)
  if ((EUID != 0)); then as_root=(sudo "${as_root[@]}"); fi
  if [[ -z ${updated:-} ]]; then
    "${as_root[@]}" apt-get update -q
    updated=yes
  fi
  "${as_root[@]}" apt-get install -qy --no-install-recommends "$@"
}

# Takes a command, and the packages that bring it if it is missing.
need() {
  local tool=$1
  shift
  command -v "$tool" >/dev/null && return
  if ! install_packages "$@" || ! command -v "$tool"; then
    echo "Cannot install $tool. Name its package in tools.txt, or install it at the top of setup.sh." >&2
    exit 1
  fi
}

mapfile -t lines <"$here/tools.txt"
for line in "${lines[@]}"; do
  read -ra words <<<"$line"
  if ((${#words[@]})); then need "${words[@]}"; fi
done

# A test framework has no command to look for.
if [[ -f $here/packages.txt ]]; then
  read -ra words <"$here/packages.txt"
  dpkg -s "${words[@]}" >/dev/null 2>&1 || install_packages "${words[@]}"
fi

# The grader starts copies of itself, so a wrapper would not do: the file must name the loader that came with it.
if ! "$here/bin/grader" --version >/dev/null 2>&1; then
  need patchelf patchelf
  patchelf --set-interpreter "$here/bin/ld-linux-x86-64.so.2" "$here/bin/grader"
  patchelf --force-rpath --set-rpath "$here/bin" "$here/bin/grader"
fi
"$here/bin/grader" --version
