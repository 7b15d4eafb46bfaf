// SPDX-License-Identifier: Apache-2.0
#include "recorder/sampler/modules.hpp"

#include <sys/auxv.h>

#include <algorithm>

#include "recorder/sampler/loaded_module.hpp"

namespace quern::recorder::sampler {
namespace {

constexpr std::size_t most_modules = 4096;

}  // namespace

const Placement* Modules::Reading::find(std::uint64_t address) const {
  const auto after =
      std::partition_point(placements_->begin(), placements_->end(),
                           [address](const Placement& each) { return each.begin <= address; });
  return after != placements_->begin() && address < after[-1].end ? &after[-1] : nullptr;
}

// The program may unload a library, and even rewrite its file, while a handler reads its tables.
const Module* Modules::module_for(const LoadedModule& loaded, bool is_permanent) {
  const auto known = std::find_if(modules_.begin(), modules_.end(), [&](const Module& each) {
    return each.name == loaded.name && each.build_id == loaded.build_id &&
           each.index_head == loaded.index_head;
  });
  if (known != modules_.end()) return &*known;
  if (modules_.size() == most_modules) return nullptr;
  const std::string name(loaded.name);
  Module module{static_cast<std::uint32_t>(modules_.size() + 1),
                name,
                real_path(name),
                std::string(loaded.build_id),
                std::string(loaded.index_head),
                loaded.tables,
                {}};
  if (UnwindTables& tables = module.tables; !is_permanent) {
    module.copy.assign(tables.segment, tables.segment + tables.segment_bytes);
    tables.segment = module.copy.data();
  }
  return &modules_.emplace_back(std::move(module));
}

bool Modules::refresh() {
  if (states_.size() > 1 && readers_ == 0) states_.erase(states_.begin(), states_.end() - 1);

  auto placements = std::make_unique<std::vector<Placement>>();
  std::uint64_t changes = changes_;
  // What the loader lists before itself came with the program, and is never unloaded.
  const std::uint64_t loader = getauxval(AT_BASE);
  bool is_permanent = loader != 0;
  auto visit = [&](const dl_phdr_info& object) noexcept {
    changes = object.dlpi_adds + object.dlpi_subs;
    if (changes == changes_) return false;
    try {
      LoadedModule loaded(object);
      loaded.placement.module = module_for(loaded, is_permanent);
      if (loaded.placement.module != nullptr) placements->push_back(loaded.placement);
    } catch (const std::bad_alloc&) {
      changes = changes_;
    }
    is_permanent = is_permanent && object.dlpi_addr != loader;
    return changes != changes_;
  };
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
        return (*static_cast<decltype(visit)*>(data))(*object) ? 0 : 1;
      },
      &visit);
  if (changes == changes_ && !states_.empty()) return false;

  std::sort(placements->begin(), placements->end(),
            [](const Placement& a, const Placement& b) { return a.begin < b.begin; });
  current_ = states_.emplace_back(std::move(placements)).get();
  changes_ = changes;
  return true;
}

}  // namespace quern::recorder::sampler
