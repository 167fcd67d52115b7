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
# What a step that succeeds has to say could quote a hidden test, so only a failure is shown.
quietly() { "$@" 2>.grader/log || { cat .grader/log >&2 && false; }; }
if [[ -f $test_file.opening ]]; then quietly "$compiler" -fsyntax-only -x c++ "${common[@]}" "${cpp[@]}" "$test_file.opening"; fi
quietly "$compiler" -include "$shared/precompiled.h" "${common[@]}" "${cpp[@]}" "$test_file" -o .grader/0.o
rm -f -- "$test_file" "$test_file.opening"

# A source that does not compile matters only if the tests need it, and the linker knows that.
number=0 objects=()
touch .grader/errors .grader/defines
for source in "$@"; do
  if [[ $source == *.c ]]; then flags=("${c[@]}"); else flags=("${cpp[@]}"); fi
  object=.grader/$((++number)).o
  # A program of the course's is compiled alone once, and then linked with each student's tests.
  built=.grader-built/$source.${c[1]}.o
  if cp "$built" "$object" 2>/dev/null || "$compiler" "${common[@]}" "${flags[@]}" "$source" -o "$object" 2>.grader/log; then
    objects+=("$object")
    if [[ -f .grader-alone ]]; then mkdir -p "$(dirname "$built")" && cp "$object" "$built"; fi
  else
    cat .grader/log >>.grader/errors
  fi
done
cat .grader/errors >&2

# The system's libraries have functions with plain C names too, and must not stand in for those of the reference.
if ((${#objects[@]})); then
  nm -gP --defined-only "${objects[@]}" | sed -n '/^_Z/d; /^main /d; s/ [TWDB] .*//p' >.grader/defines
fi
lacking=$(nm -uP .grader/0.o | sed 's/^/needs /; s/ U.*//' | grep -Fxf .grader-manifest | cut -d ' ' -f 2 | grep -Fxvf .grader/defines || true)
for name in $lacking; do echo "undefined reference to \`$name': your own code must define it" >&2; done
[[ -z $lacking ]]

read -ra libraries <"$shared/libraries"
link_with() {
  "$compiler" "$shared/main.o" .grader/0.o "$@" "${link[@]}" "${libraries[@]}" -o .grader/tests 2>.grader/log
}
# From an archive the linker takes only what the tests need, so a student's own driver or old copy does no harm.
if ! link_with "${objects[@]}" && ! { ar rcs .grader/own.a "${objects[@]}" && link_with .grader/own.a; }; then
  [[ -s .grader/errors ]] || cat .grader/log >&2
  exit 1
fi
rm -f -- .grader/*.[oa] .grader/errors .grader/log .grader-manifest
[[ -f .grader-alone ]] || rm -rf .grader-built
