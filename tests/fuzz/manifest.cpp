// SPDX-License-Identifier: Apache-2.0
// The small files of a run: its manifest, its ranks' slots and its symbols.
#include "analysis/summarise.hpp"
#include "target.hpp"

void quern::fuzzing::fuzz_manifest(std::string_view input) { analysis::summarise(run_from(input)); }
