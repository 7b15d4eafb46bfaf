#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# Runs one test for quern_profile_tests(), with the output and the status that it has alone.
#
#   record-test.sh RECORDER QUERN|none RUN PROGRAM [ARGUMENT...]
recorder=$1 quern=$2 run=$3 program=$4
shift 4

# CTest would have looked in the test's folder first.
case $program in
  */*) ;;
  *) if [ -f "$program" ] && [ -x "$program" ]; then program=./$program; fi ;;
esac

if [ ! -r "$recorder" ] || ! mkdir -p "${run%/*}"; then
  echo "quern: this test is not recorded. Build the project, and check ${run%/*}." >&2
elif [ -x "$quern" ]; then
  exec "$quern" run --quiet --force --output "$run" -- "$program" "$@"
else
  # What the launcher would do. Preloaded, the recorder suits old and new Kokkos alike.
  rm -rf "$run" && mkdir "$run"
  export QUERN_EXECUTION=1 QUERN_OUTPUT="$run" KOKKOS_TOOLS_LIBS="$recorder"
  export LD_LIBRARY_PATH="${recorder%/*}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
  export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}${recorder##*/}"
  export ASAN_OPTIONS="${ASAN_OPTIONS:+$ASAN_OPTIONS:}verify_asan_link_order=0"
fi
exec "$program" "$@"
