// SPDX-License-Identifier: Apache-2.0
// What the loader's list says of an executable or a library in memory.
#pragma once

#include <link.h>

#include <cstdint>
#include <string>
#include <string_view>

#include "recorder/sampler/modules.hpp"

namespace quern::recorder::sampler {

/// It points into the module, and so is valid only for as long as that cannot be unloaded.
struct LoadedModule {
  std::string_view name;
  std::string_view build_id;
  std::string_view index_head;
  Placement placement{UINT64_MAX, 0, 0, nullptr};
  UnwindTables tables;

  explicit LoadedModule(const dl_phdr_info& object);
};

/// The file of the module that the loader calls `name`.
std::string real_path(const std::string& name);

}  // namespace quern::recorder::sampler
