#!/usr/bin/env bash
# Gradescope runs this once, as root, to make the image. Add here whatever else the assignment needs.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
chmod +x "$here"/bin/*

# Takes a command, and the packages that bring it if it is missing.
need() {
  local tool=$1
  shift
  command -v "$tool" >/dev/null && return
  if [[ -z ${updated:-} ]]; then
    apt-get update -q
    updated=yes
  fi
  if ! DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "$@" || ! command -v "$tool"; then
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
  if ! dpkg -s "${words[@]}" >/dev/null 2>&1; then
    apt-get update -q
    DEBIAN_FRONTEND=noninteractive apt-get install -qy --no-install-recommends "${words[@]}"
  fi
fi

# The grader starts copies of itself, so a wrapper would not do: the file must name the loader that came with it.
if ! "$here/bin/grader" --version >/dev/null 2>&1; then
  need patchelf patchelf
  patchelf --set-interpreter "$here/bin/ld-linux-x86-64.so.2" "$here/bin/grader"
  patchelf --force-rpath --set-rpath "$here/bin" "$here/bin/grader"
fi
"$here/bin/grader" --version
