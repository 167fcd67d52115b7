#!/usr/bin/env bash
# Fails unless the course's reference passes every case here, as it did where the kit was made. A toolchain that is too
# old or a library that is missing would otherwise cost every student their points. It is done once.
set -euo pipefail
here=$(cd "$(dirname "${BASH_SOURCE[0]}")" && pwd)
if [[ ! -d $here/reference || -e $here/proved ]]; then exit 0; fi

cache=$(mktemp -d)
trap 'rm -rf "$cache"' EXIT
if ! XDG_CACHE_HOME=$cache "$here/bin/grader" --config "$here/grader.toml" \
  check "$(<"$here/assignment.txt")" "$here/reference" --jobs 1 >&2; then
  echo "The course's own reference fails on this machine, so nobody is scored. Install what it lacks with the" \
    "assignment's key kit_setup, and export again." >&2
  exit 3
fi
touch "$here/proved"
