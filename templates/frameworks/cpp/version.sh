#!/usr/bin/env bash
# Prints the framework's version, and fails where its header is missing.
# Usage: version.sh COMPILER FLAG...
set -eo pipefail
printf '#include "grader-framework.h"\nFRAMEWORK_VERSION\n' | "$@" -w -E -P -x c++ - | tail -n 1 | tr -d ' '
