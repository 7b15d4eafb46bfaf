#!/usr/bin/env bash
# SPDX-License-Identifier: Apache-2.0
# A compiler launcher for a project that has quern as its subdirectory. Compiling quern again would
# take minutes, so its large targets are only preprocessed, and their objects come from BUILD. The
# small libraries, which get the recorder's flags, are compiled.
#
#   reuse_objects.sh BUILD COMPILER ... -o OBJECT -c SOURCE
set -eu
object=${*: -3:1}
built=$1/${object#quern/}
shift
if [[ $object != quern/src/*/quern_@(cli|command|cuda|hip|recorder).dir/* || ! -e $built ]]; then
  exec "$@" -O0
fi
"$@" -E
cp "$built" "$object"
