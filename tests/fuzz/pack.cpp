// SPDX-License-Identifier: Apache-2.0
// A pack, or another archive of a run.
#include "model/pack.hpp"

#include "format/run.hpp"
#include "target.hpp"

void quern::fuzzing::fuzz_pack(std::string_view input) {
  for (const auto& [name, extent] : model::read_pack(write_file("pack", input))) {
    char last = 0;
    require(format::belongs_to_run(name) && name.find('/') == std::string::npos);
    require(extent.size() == 0 || extent.read(extent.size() - 1, &last, 1) == 1);
  }
}
