#!/usr/bin/env bash
# Compiles the framework's main function and its header, which are the same for every student.
# Usage: prepare.sh COMPILER FLAG... -- LIBRARY...
set -e
compiler=$1
shift
flags=()
while [[ $1 != -- ]]; do
  flags+=("$1")
  shift
done
shift

# Not every installation has every library: gmock is packaged apart, and Catch2 has one only from version 3 on.
libraries=()
for library in "$@"; do
  if "$compiler" "${flags[@]}" -w -shared -x c++ /dev/null -o trial "$library" 2>/dev/null; then
    libraries+=("$library")
  fi
done
echo "${libraries[*]} -pthread" >libraries

# Optimising the framework's own code would take three times as long, and save a test next to nothing.
"$compiler" -c main.cpp "${flags[@]}" -O0 -g0 -w -o main.o
"$compiler" main.o "${flags[@]}" "${libraries[@]}" -pthread -w -o trial
rm trial
echo '#include "grader-framework.h"' >precompiled.h
"$compiler" -x c++-header precompiled.h -c "${flags[@]}" -w -o precompiled.h.gch
