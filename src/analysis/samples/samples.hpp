// SPDX-License-Identifier: Apache-2.0
// A run's sampled call stacks, each under its Kokkos call, added up over threads and processes.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <string_view>
#include <tuple>
#include <vector>

#include "analysis/summary.hpp"

namespace quern::analysis {

enum class CodeIndex : std::uint32_t {};

enum class SampledThread : std::uint8_t {
  calling,  ///< it makes the Kokkos calls that it is shown under
  worker,   ///< of OpenMP or Kokkos, under the calls of the thread that it works for
  other,
};

struct SampledStack {
  std::optional<PathIndex> path;
  SampledThread thread = SampledThread::calling;
  std::vector<CodeIndex> frames;  ///< outermost first; in a kernel, from its body on
  std::uint64_t count = 0;
  Seconds cpu{};
};

struct Samples {
  struct Address {
    model::Module module;
    std::uint64_t address;

    bool operator<(const Address& other) const {
      return std::tie(module.path, address) < std::tie(other.module.path, other.address);
    }
  };

  std::vector<Code> code;
  std::vector<std::set<Address>> addresses;  ///< for each, where it was seen; only for experiments
  std::vector<SampledStack> stacks;          ///< by path, and then by frames

  std::uint32_t hz = 0;
  std::uint64_t count = 0;
  std::uint64_t partial_count = 0;  ///< whose outermost frames are missing
  Seconds cpu{};
  Seconds before_start{};  ///< of the processes, before their sampling began

  [[nodiscard]] const Code& at(CodeIndex index) const {
    return code[static_cast<std::size_t>(index)];
  }

  /// The innermost frame that is the program's, or `stack.frames.rend()`.
  [[nodiscard]] auto innermost_own(const SampledStack& stack) const {
    return std::find_if(stack.frames.rbegin(), stack.frames.rend(),
                        [this](CodeIndex each) { return at(each).is_programs; });
  }
};

inline constexpr std::string_view openmp_runtime_name = "(OpenMP runtime)";

}  // namespace quern::analysis
