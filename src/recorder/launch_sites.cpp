// SPDX-License-Identifier: Apache-2.0
#include "recorder/launch_sites.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "recorder/own_thread.hpp"
#include "recorder/sampler/loaded_module.hpp"

namespace quern::recorder {
namespace {

constexpr std::uint64_t calls_always_checked = 16;
constexpr std::uint64_t short_calls_a_second = 1'000'000;  // a check would add to their cost
constexpr std::size_t most_backtraces = 24;                // of one node
constexpr std::size_t most_own_frames = 12;

__attribute__((no_sanitize("address", "thread"))) std::uint64_t word_on_stack(
    std::uint64_t address) {
  return *reinterpret_cast<const std::uint64_t*>(address);  // NOLINT(*-no-int-to-ptr)
}

}  // namespace

bool LaunchSites::choose(SampledCall& call) const {
  const format::Node* node = call.node;
  if (node == nullptr || !format::is_kernel(node->kind) ||
      (node->flags & format::node_flag::folded) != 0)
    return false;
  if (node->calls <= calls_always_checked) return true;
  const bool is_short = call.duration < profile_.ticks_per_second() / short_calls_a_second;
  if (!is_short && profile_.at(node->sketch).has_several_launches != 0) return true;
  const unsigned thinning_log2 = is_short ? 7 : 4;
  call.weight <<= thinning_log2;
  return node->calls * 0x9E3779B97F4A7C15U >> (64 - thinning_log2) == 0;
}

// Each slot that matches says that the frame above it is the one that was there before.
bool LaunchSites::Backtrace::is_current(const void* current_frame) const {
  return frame == current_frame && std::all_of(slots.begin(), slots.end(), [](const Slot& slot) {
           return slot.address == 0 || word_on_stack(slot.address) == slot.contents;
         });
}

void LaunchSites::count(const SampledCall& call) {
  // A forked child may have inherited the loader's lock from a thread that it lacks.
  if (profile_.header().forked_from != 0 || is_in_static_program()) return;
  const void* frame = __builtin_frame_address(0);
  std::vector<Backtrace>& known = backtraces_[call.node];
  auto found = std::find_if(known.begin(), known.end(),
                            [frame](const Backtrace& each) { return each.is_current(frame); });
  if (found == known.end()) {
    if (known.size() == most_backtraces) return;
    add_backtrace(*call.node, frame, known);
    found = known.end() - 1;
  }
  format::Launch* launch = found->block;
  if (launch == nullptr) return;
  store(launch->total, launch->total + call.weight * call.duration);
  store(launch->calls, launch->calls + call.weight);
}

void LaunchSites::add_backtrace(const format::Node& node, const void* frame,
                                std::vector<Backtrace>& known) {
  Backtrace backtrace{frame, {}, nullptr};
  format::Launch launch{{}, profile_.ref_to(node), 0, 0, 0, {}};
  unwind(backtrace, launch);
  for (const Backtrace& other : known) {
    if (other.block != nullptr &&
        std::memcmp(&other.block->callers, &launch.callers, sizeof launch.callers) == 0)
      backtrace.block = other.block;
  }
  if (backtrace.block == nullptr && launch.callers.front().module) {
    backtrace.block = profile_.append(launch, Priority::stack);
    if (!known.empty() && node.sketch) store(profile_.at(node.sketch).has_several_launches, 1);
  }
  known.push_back(backtrace);
}

// No module that this thread is in can be unloaded, so the tables need no copies.
[[gnu::noinline]] void LaunchSites::unwind(Backtrace& backtrace, format::Launch& launch) {
  if (!context_) context_ = std::make_unique<ucontext_t>();
  if (getcontext(context_.get()) != 0) return;
  const NoFork no_fork;
  forget_unloaded_modules();
  sampler::Unwinder unwinder(*context_);
  std::optional<std::uint64_t> own_begin;
  std::size_t count = 0;
  for (std::size_t step = 0; step < most_own_frames + depth && count < depth; ++step) {
    const Module* module = module_at(unwinder.address());
    if (module == nullptr) return;
    const std::uint64_t address = unwinder.address() - module->placement.bias;
    if (!own_begin) own_begin = module->placement.begin;
    if (module->placement.begin != own_begin) {
      if (!module->block || address > UINT32_MAX) return;
      if (const std::uint64_t slot = unwinder.return_slot(); slot != 0)
        backtrace.slots[count] = {slot, word_on_stack(slot)};
      launch.callers[count++] = {module->block, static_cast<std::uint32_t>(address)};
    }
    if (unwinder.step(module->tables, module->placement.bias) != sampler::Unwinder::Step::moved)
      return;
  }
}

void LaunchSites::forget_unloaded_modules() {
  const std::uint64_t before = unloads_;
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* unloads) {
        *static_cast<std::uint64_t*>(unloads) = object->dlpi_subs;
        return 1;
      },
      &unloads_);
  if (unloads_ != before) modules_.clear();
}

const LaunchSites::Module* LaunchSites::module_at(std::uint64_t address) {
  for (const Module& module : modules_) {
    if (address >= module.placement.begin && address < module.placement.end) return &module;
  }
  struct Search {
    std::uint64_t address;
    std::optional<sampler::LoadedModule> found;
  } search{address, {}};
  dl_iterate_phdr(
      [](dl_phdr_info* object, std::size_t /*size*/, void* data) {
        auto& [wanted, found] = *static_cast<Search*>(data);
        for (const auto* segment = object->dlpi_phdr;
             segment != object->dlpi_phdr + object->dlpi_phnum; ++segment) {
          if (segment->p_type == PT_LOAD &&
              wanted - object->dlpi_addr - segment->p_vaddr < segment->p_memsz)
            found.emplace(*object);
        }
        return found ? 1 : 0;
      },
      &search);
  if (!search.found) return nullptr;
  const sampler::LoadedModule& loaded = *search.found;
  const format::Module blank{{},
                             profile_.intern(sampler::real_path(std::string(loaded.name))),
                             profile_.intern(loaded.build_id)};
  const format::Module* block =
      blank.path && blank.build_id ? profile_.append(blank, Priority::stack) : nullptr;
  return &modules_.emplace_back(
      Module{loaded.placement, loaded.tables,
             block != nullptr ? profile_.ref_to(*block) : format::Ref<format::Module>{}});
}

}  // namespace quern::recorder
