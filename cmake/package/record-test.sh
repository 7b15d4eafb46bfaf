#!/bin/sh
# SPDX-License-Identifier: Apache-2.0
# Runs one test for quern_profile_tests(), with the output and the status that it has alone. The
# test may have a PATH of its own, so this asks for the system's tools with `command -p`.
#
#   record-test.sh RECORDER QUERN|none RUN PROGRAM [ARGUMENT...]
recorder=$1 quern=$2 run=$3
shift 3

if [ -n "${KOKKOS_TOOLS_LIBS-}${KOKKOS_PROFILE_LIBRARY-}" ]; then exec "$@"; fi

owners=${run%/*}/.owners
if [ ! -r "$recorder" ] || ! command -p mkdir -p "$owners"; then
  echo "quern: this test is not recorded. Build the project, and check ${run%/*}." >&2
  exec "$@"
fi

# Another CTest may be running the same test. Its run must not be replaced under it.
claim() {
  command -p flock 9
  read -r owner < "$1"
  ! kill -0 "$owner" && echo $$ > "$1"
}
record=$owners/${run##*/}
# shellcheck disable=SC2094 # the file is opened for its lock
(claim "$record") 2> /dev/null 9>> "$record" || run=$run-$$

if [ -x "$quern" ]; then exec "$quern" run --quiet --force --output "$run" -- "$@"; fi

# What the launcher would do. Preloaded, the recorder suits old and new Kokkos alike.
command -p rm -rf "$run" && command -p mkdir "$run"
export QUERN_EXECUTION=1 QUERN_OUTPUT="$run" KOKKOS_TOOLS_LIBS="$recorder"
folder=${recorder%/*}
[ ! -d "$folder/$(command -p uname -m)" ] || folder=$folder/\$PLATFORM
export LD_LIBRARY_PATH="$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
export LD_PRELOAD="${LD_PRELOAD:+$LD_PRELOAD:}${recorder##*/}"
export ASAN_OPTIONS="${ASAN_OPTIONS:+$ASAN_OPTIONS:}verify_asan_link_order=0"
exec "$@"
