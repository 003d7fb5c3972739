#!/usr/bin/env bash
# fuzz.sh DURATION: runs each fuzz target in turn, since go test takes only one.
set -euo pipefail
cd "$(dirname "$0")/.."

grep -rEo --include='*_test.go' '^func Fuzz\w*' . | sort | while IFS=: read -r file declaration; do
  target=${declaration#func }
  echo "$target in $(dirname "$file")"
  # Shrinking each new input would otherwise take up the whole time.
  go test -run '^$' -fuzz "^$target\$" -fuzztime "$1" -fuzzminimizetime 1x "$(dirname "$file")"
done
