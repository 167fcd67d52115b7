#!/usr/bin/env bash
# Compiles the harness, or one test file against one student's sources.
# Usage: build.sh COMPILER CLASS_PATH [TEST_FILE ARGUMENT...]
set -eu
javac=("$1" -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xmx640m -proc:none -encoding UTF-8)
class_path=$2
shift 2
if (($# == 0)); then
  harness=("${javac[@]}" -XDstringConcat=inline -Xmaxerrs 1 -cp "harness:lib/*:$class_path" -d harness)
  if [[ -f Five.java ]]; then
    "${harness[@]}" Main.java Five.java
    # A course's own copy of JUnit 5 may come without JUnit 4, or be older than 5.8.
    "${harness[@]}" Four.java 2>/dev/null || true
    if "${harness[@]}" Skipper.java 2>/dev/null; then
      mkdir -p harness/META-INF/services
      echo grader.Skipper >harness/META-INF/services/org.junit.jupiter.api.extension.Extension
    fi
  else
    "${harness[@]}" Main.java Four.java
  fi
  rm ./*.java
  exec java -XX:+UseSerialGC -XX:-UsePerfData -cp "harness:lib/*:$class_path" grader.Main
fi
cp -R "$(dirname "$0")" .grader
test_file=$1 arguments=("$@") dropped=()

# A program of the course's is compiled alone once, and each student's tests are then compiled against its classes.
if [[ -d .grader-built ]]; then
  mv .grader-built .grader/classes
  class_path+=:.grader/classes arguments=()
  for argument in "$@"; do grep -Fxq -- "expected $argument" .grader-manifest || arguments+=("$argument"); done
fi

# A source that does not compile matters only if the tests need it, and they may find their classes by name.
until "${javac[@]}" -cp ".grader/lib/*:$class_path" -d .grader/classes "${arguments[@]}" 2>.grader/log; do
  kept=() before=${#dropped[@]}
  for argument in "${arguments[@]}"; do
    if grep -F -- "$argument:" .grader/log | cut -d : -f 1,3 | grep -Fxq -- "$argument: error" &&
      ! grep -Fxq -e "course $argument" -e "keep $argument" .grader-manifest; then
      dropped+=("$(basename "$argument" .java)")
    else
      kept+=("$argument")
    fi
  done
  if ((${#dropped[@]} == before)); then
    if ((before)) && printf '%s\n' "${dropped[@]}" | grep -Fwqf - .grader/log; then cat .grader/errors >&2; fi
    cat .grader/log >&2
    exit 1
  fi
  cat .grader/log >>.grader/errors
  arguments=("${kept[@]}")
done
if ((${#dropped[@]})); then cat .grader/errors >&2; fi
if [[ -f .grader-alone ]]; then exec mv .grader/classes .grader-built; fi

# Build tools put the folders named `resources` on the class path, and an editor the folder that the test's package is in.
package=$(sed -n 's/^[[:space:]]*package[[:space:]]\{1,\}\([^;[:space:]]*\).*/\1/p' "$test_file" | head -n 1)
folder=$(dirname "./$test_file")
rm -f -- "$test_file" .grader/{log,errors} .grader-manifest
find . -name .grader -prune -o -type d \( -name resources -o -path "${folder%/"${package//.//}"}" \) ! -name . -print0 |
  while IFS= read -rd '' root; do cp -R "$root/." .grader/classes; done
