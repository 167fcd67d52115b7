#!/usr/bin/env bash
# Builds one test file against one student's sources.
# Usage: build.sh COMPILER TEST_FILE FLAG... -- SOURCE...
set -e
shared=$(dirname "$0") compiler=$1 test_file=$2
shift 2
link=() cpp=() c=()
while [[ $1 != -- ]]; do
  link+=("$1")
  [[ $1 == -[lL]* || $1 == -Wl,* ]] || cpp+=("$1")
  [[ $1 == -[lL]* || $1 == -Wl,* || $1 == -std=*++* ]] || c+=("$1")
  shift
done
shift
# Tests that never say extern "C" were written for C sources that are compiled as C++.
if grep -rqs 'extern *"C"' .; then c=(-x c "${c[@]}"); else c=(-x c++ "${cpp[@]}"); fi
mkdir .grader
common=(-c -include "$shared/weak-main.h" -iquote "$shared" -idirafter .)
"$compiler" -include "$shared/precompiled.h" "${common[@]}" "${cpp[@]}" "$test_file" -o .grader/0.o

# A source that does not compile matters only if the tests need it, and the linker knows that.
number=0 objects=()
touch .grader/errors
for source in "$@"; do
  if [[ $source == *.c ]]; then flags=("${c[@]}"); else flags=("${cpp[@]}"); fi
  object=.grader/$((++number)).o
  if "$compiler" "${common[@]}" "${flags[@]}" "$source" -o "$object" 2>.grader/log; then
    objects+=("$object")
  else
    cat .grader/log >>.grader/errors
  fi
done
read -ra libraries <"$shared/libraries"
link_with() {
  "$compiler" "$shared/main.o" .grader/0.o "$@" "${link[@]}" "${libraries[@]}" -o .grader/tests 2>.grader/log
}
# From an archive the linker takes only what the tests need, so a student's own driver or old copy does no harm.
if ! link_with "${objects[@]}" && ! { ar rcs .grader/own.a "${objects[@]}" && link_with .grader/own.a; }; then
  if [[ -s .grader/errors ]]; then cat .grader/errors; else cat .grader/log; fi >&2
  exit 1
fi
rm -f -- .grader/*.[oa] .grader/errors .grader/log "$test_file"
