// SPDX-License-Identifier: Apache-2.0
#include "recorder/sampler/observations.hpp"

#include <algorithm>

#include "format/device.hpp"

namespace quern::recorder::sampler {
namespace {

using format::Observation;

// The queue fills only if the sampler's thread does not run.
constexpr std::size_t most_queued_allocations = std::size_t{1} << 20U;

format::Registers registers_of([[maybe_unused]] const ucontext_t& context) {
  format::Registers registers{};
#if defined(__x86_64__)
  constexpr std::array<int, 16> names{REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP,
                                      REG_RSI, REG_RDI, REG_R8,  REG_R9,  REG_R10, REG_R11,
                                      REG_R12, REG_R13, REG_R14, REG_R15};
  constexpr std::int64_t address_space = std::int64_t{1} << 47U;
  for (std::size_t number = 0; number < names.size(); ++number) {
    const std::int64_t value = context.uc_mcontext.gregs[names[number]];
    // Clang keeps an int in the upper half, to extend its sign with the shift that scales it.
    const bool is_shifted_index = (value & UINT32_MAX) == 0;
    registers[number] = (value > -address_space && value < address_space) || is_shifted_index
                            ? static_cast<std::uint64_t>(value)
                            : format::withheld_register;
  }
#endif
  return registers;
}

}  // namespace

void observe(Sample& sample, const ucontext_t& context, const Profile& profile) {
  NodeRef ref = sample.beside ? sample.beside : sample.node;
  for (int hops = 0; ref && hops < 16; ref = profile.at(ref).parent, ++hops) {
    const format::Node& node = profile.at(ref);
    if (!format::is_kernel(node.kind)) continue;
    const Ticks opened_at = __atomic_load_n(&node.opened_at, __ATOMIC_RELAXED);
    if (opened_at == 0 || !format::is_synchronous(format::backend_of(node.detail))) return;
    sample.kernel = ref;
    sample.since_launch = sample.at - std::min(opened_at, sample.at);
    sample.registers = registers_of(context);
    return;
  }
}

void Observations::note_allocation(const MemoryTracker::Change& change, const void* address,
                                   bool is_freed) {
  if (!change.view || change.bytes == 0) return;
  const std::lock_guard lock(mutex_);
  has_overflowed_ = has_overflowed_ || queued_.size() == most_queued_allocations;
  if (has_overflowed_) return;
  queued_.push_back({change.at, is_freed ? format::Ref<format::View>{} : change.view,
                     reinterpret_cast<std::uint64_t>(address), change.bytes});
}

void Observations::add(const Sample& sample, format::Ref<format::Frame> frame,
                       std::int32_t thread) {
  if (!sample.kernel || !frame) return;
  const std::uint64_t place = ++seen_ <= format::most_observations ? seen_ - 1 : random_() % seen_;
  if (place >= format::most_observations) return;
  Observation observation{};
  observation.kernel = sample.kernel;
  observation.frame = frame;
  observation.thread = thread;
  observation.cpu_ns =
      static_cast<std::uint32_t>(std::min<std::uint64_t>(sample.cpu_ns, UINT32_MAX));
  observation.since_launch = sample.since_launch;
  observation.is_in_system = static_cast<std::uint8_t>(sample.is_in_system);
  observation.registers = sample.registers;
  drawn_.push_back({sample.at, place, observation});
}

void Observations::apply(const Allocation& allocation) {
  if (allocation.view) {
    live_[allocation.address] = allocation;
  } else {
    live_.erase(allocation.address);
  }
}

void Observations::add_extent_at(std::uint64_t address, Observation& observation) {
  if (live_.empty() || address < live_.begin()->first) return;
  const Allocation& below = std::prev(live_.upper_bound(address))->second;
  if (address - below.address >= below.bytes + format::Extent::most_header_bytes) return;
  const std::tuple key(below.view.offset, below.address, below.bytes);
  auto known = extents_.find(key);
  if (known == extents_.end()) {
    const format::Extent* block = profile_.append(
        format::Extent{{}, below.view, 0, below.address, below.bytes}, Priority::stack);
    if (block == nullptr) return;
    known = extents_.emplace(key, profile_.ref_to(*block)).first;
  }
  for (format::Ref<format::Extent>& extent : observation.extents) {
    if (!extent) extent = known->second;
    if (extent.offset == known->second.offset) return;
  }
}

// An instruction's address is a base, a scaled index and a constant, which is usually small.
void Observations::add_extents(Observation& observation) {
  constexpr std::uint64_t usual_constant = 256;
  constexpr std::uint64_t least_distance = 4096;
  for (const std::uint64_t value : observation.registers) {
    add_extent_at(value, observation);
    add_extent_at(value + usual_constant, observation);
  }
  for (const std::uint64_t index : observation.registers) {
    if (index < least_distance) continue;
    for (const std::uint64_t base : observation.registers) {
      for (const unsigned scale_log2 : {0U, 2U, 3U})
        add_extent_at(base + (index << scale_log2), observation);
    }
  }
}

void Observations::write(const Drawn& drawn) {
  const Observation& observation = drawn.observation;
  if (drawn.place >= blocks_.size()) {
    if (Observation* block = profile_.append(observation, Priority::stack))
      blocks_.push_back(block);
    return;
  }
  Observation& block = *blocks_[drawn.place];
  store(block.kernel.offset, 0);
  store(block.frame.offset, observation.frame.offset);
  store(block.thread, observation.thread);
  store(block.cpu_ns, observation.cpu_ns);
  store(block.since_launch, observation.since_launch);
  store(block.is_in_system, observation.is_in_system);
  for (std::size_t index = 0; index < block.registers.size(); ++index)
    store(block.registers[index], observation.registers[index]);
  for (std::size_t index = 0; index < block.extents.size(); ++index)
    store(block.extents[index].offset, observation.extents[index].offset);
  store(block.kernel.offset, observation.kernel.offset);
}

void Observations::flush(Ticks round_began) {
  std::vector<Allocation> allocations;
  {
    const std::lock_guard lock(mutex_);
    allocations.swap(queued_);
    if (has_overflowed_) {
      allocations.clear();
      live_.clear();
    }
  }
  const auto is_earlier = [](const auto& a, const auto& b) { return a.at < b.at; };
  std::stable_sort(allocations.begin(), allocations.end(), is_earlier);
  std::sort(drawn_.begin(), drawn_.end(), is_earlier);
  auto next = allocations.begin();
  for (Drawn& drawn : drawn_) {
    for (; next != allocations.end() && next->at <= drawn.at; ++next) apply(*next);
    add_extents(drawn.observation);
    write(drawn);
  }
  drawn_.clear();
  // Samples that were taken since this round began come in the next, and so must these.
  const auto later = std::find_if(next, allocations.end(),
                                  [=](const Allocation& each) { return each.at > round_began; });
  std::for_each(next, later, [this](const Allocation& each) { apply(each); });
  const std::lock_guard lock(mutex_);
  queued_.insert(queued_.begin(), later, allocations.end());
}

}  // namespace quern::recorder::sampler
