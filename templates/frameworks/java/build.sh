#!/usr/bin/env bash
# Compiles the harness, or one test file against one student's sources.
# Usage: build.sh COMPILER CLASS_PATH [TEST_FILE ARGUMENT...]
set -eu
javac=("$1" -J-XX:+UseSerialGC -J-XX:TieredStopAtLevel=1 -J-XX:-UsePerfData -J-Xmx640m -proc:none -encoding UTF-8)
class_path=$2
shift 2
if (($# == 0)); then
  "${javac[@]}" -Xmaxerrs 1 -cp "lib/*:$class_path" -d harness Harness.java Main.java
  rm Harness.java Main.java
  exec java -XX:+UseSerialGC -XX:-UsePerfData -cp "harness:lib/*:$class_path" grader.Main
fi
cp -R "$(dirname "$0")" .grader
"${javac[@]}" -cp ".grader/lib/*:$class_path" -d .grader/classes "$@"
rm -- "$1"
