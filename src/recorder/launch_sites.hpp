// SPDX-License-Identifier: Apache-2.0
// Finds where in the program one thread launches its kernels.
//
// A node's first call gets a backtrace. Another launch with the same label may reach the same node,
// so some later calls are checked too. That needs no unwinding: the stack has not changed if it is
// as deep as it was, and has the same return addresses in the same slots.
#pragma once

#include <ucontext.h>

#include <array>
#include <cstdint>
#include <memory>
#include <unordered_map>
#include <vector>

#include "format/samples.hpp"
#include "recorder/call_tree.hpp"
#include "recorder/sampler/modules.hpp"

namespace quern::recorder {

class LaunchSites {
 public:
  explicit LaunchSites(Profile& profile) : profile_(profile) {}

  /// Thins the sampled calls out further. Returns whether `call` is to be counted, and if so raises
  /// its weight for those that were not.
  bool choose(SampledCall& call) const;

  /// From the callback that ends the call, which is still below the launch on the stack.
  void count(const SampledCall& call);

 private:
  static constexpr std::size_t depth = std::tuple_size_v<decltype(format::Launch::callers)>;

  struct Backtrace {
    struct Slot {
      std::uint64_t address;
      std::uint64_t contents;
    };

    const void* frame;
    std::array<Slot, depth> slots;
    format::Launch* block;  ///< null if there was no room, or no caller

    [[nodiscard]] bool is_current(const void* current_frame) const;
  };

  struct Module {
    sampler::Placement placement;
    sampler::UnwindTables tables;
    format::Ref<format::Module> block;
  };

  void add_backtrace(const format::Node& node, const void* frame, std::vector<Backtrace>& known);
  void unwind(Backtrace& backtrace, format::Launch& launch);
  void forget_unloaded_modules();
  const Module* module_at(std::uint64_t address);

  Profile& profile_;
  std::unordered_map<const format::Node*, std::vector<Backtrace>> backtraces_;
  std::vector<Module> modules_;
  std::uint64_t unloads_ = 0;
  std::unique_ptr<ucontext_t> context_;  ///< too large for the stack of a fibre
};

}  // namespace quern::recorder
