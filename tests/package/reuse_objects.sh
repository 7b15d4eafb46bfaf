#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# A compiler launcher for a project that has quern as its subdirectory. Compiling the command again
# would take minutes, so its files are only preprocessed, and their objects come from BUILD. The
# recorder is compiled, but not optimised.
#
#   reuse_objects.sh BUILD COMPILER ... -o OBJECT -c SOURCE
set -eu
object=${*: -3:1}
built=$1/${object#quern/}
shift
if [[ $built == */src/recorder/* ]]; then
  exec "$@" -O0
elif [[ $object != quern/src/* || ! -e $built ]]; then
  exec "$@"
fi
"$@" -E
cp "$built" "$object"
