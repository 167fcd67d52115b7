#!/usr/bin/env bash
# Installs what the assignment needs, on Debian or Ubuntu. Gradescope runs it once to make its image, and a students'
# workflow runs it before each check. The assignment's key kit_setup adds lines of the course's own.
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
missing=()
need() {
  local tool=$1
  shift
  command -v "$tool" >/dev/null && return
  if ! install_packages "$@" || ! command -v "$tool"; then
    missing+=("$tool")
  fi
}

# A distribution's default JDK may be older than the course's. One that lacks that release keeps its default.
if [[ -f $here/jdk.txt ]]; then
  wanted=$(<"$here/jdk.txt")
  installed=$(javac -version 2>&1 | sed -nE 's/^javac (1\.)?([0-9]+).*/\2/p' || true)
  if ((${installed:-0} < wanted)); then
    install_packages "openjdk-$wanted-jdk-headless" || echo "Cannot install JDK $wanted, which the course uses." >&2
  fi
fi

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

if [[ -f $here/own-setup.sh ]]; then (cd "$here" && bash -e own-setup.sh); fi

# The grader starts copies of itself, so a wrapper would not do: the file must name the loader that came with it.
if ! "$here/bin/grader" --version >/dev/null 2>&1; then
  need patchelf patchelf
  patchelf --set-interpreter "$here/bin/ld-linux-x86-64.so.2" "$here/bin/grader"
  patchelf --force-rpath --set-rpath "$here/bin" "$here/bin/grader"
fi
"$here/bin/grader" --version

for tool in "${missing[@]}"; do
  if ! command -v "$tool"; then
    echo "Cannot install $tool. Install it with the assignment's key kit_setup, and export again." >&2
    exit 1
  fi
done
if [[ -f $here/prove.sh ]]; then bash "$here/prove.sh"; fi
