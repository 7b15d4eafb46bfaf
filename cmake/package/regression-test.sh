#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# Measures for quern_add_regression_test(), then checks against the baseline or refreshes it. A
# baseline that is a folder is a history, and a refresh adds a file to it.
#
#   regression-test.sh check|refresh QUERN|none program|benchmark REPEAT file|folder BASELINE \
#     RESULTS [DIFF OPTION...] -- COMMAND...
set -eu
action=$1 quern=$2 kind=$3 repeat=$4 base=$5 baseline=$6 results=$7
shift 7

refuse() {
  echo "quern: error: $*" >&2
  exit 2
}

measure() {
  while [ "$1" != -- ]; do shift; done
  shift
  rm -f "$results.json"
  if [ "$kind" = benchmark ]; then
    "$@" --benchmark_repetitions="$repeat" --benchmark_enable_random_interleaving=true \
      --benchmark_display_aggregates_only=true --benchmark_out="$results.json" \
      --benchmark_out_format=json
  else
    "$quern" run --quiet --force --repeat "$repeat" --output "$results" -- "$@" &&
      "$quern" report --json "$results" > "$results.json"
  fi
}

compare() {
  has_options=true
  for word; do
    shift
    if [ "$word" = -- ]; then has_options=false; fi
    if $has_options; then set -- "$@" "$word"; fi
  done
  "$quern" diff "$baseline" "$results.json" "$@"
}

[ -x "$quern" ] || refuse "the quern command is not built. It needs fmt, nlohmann_json, CLI11, SQLite, libarchive and zstd."
if [ "$action" = check ] && [ ! -e "$baseline" ]; then
  refuse "$baseline does not exist. Build the target quern_baselines, and commit what it writes."
fi

# Make would refresh several baselines at once, and they would slow each other.
mkdir -p "${results%/*}"
exec 9> "${results%/*}/.lock"
flock 9 2> /dev/null || true

measure "$@" > "$results.log" 2>&1 9>&- || {
  status=$?
  tail -n 40 "$results.log" >&2
  refuse "the command ended with status $status, so $baseline is not used or changed."
}

if [ "$action" = check ]; then
  compare "$@"
else
  if [ "$base" = folder ]; then baseline=$baseline/$(date -u +%Y%m%d-%H%M%S)-$$.json; fi
  mkdir -p "${baseline%/*}"
  cp "$results.json" "$baseline.part"
  sync "$baseline.part"
  mv "$baseline.part" "$baseline"
  echo "Wrote $baseline"
fi
