// SPDX-License-Identifier: Apache-2.0
// Linux gives a process the physical pages that the one before it freed. Executions in a row would
// so share their luck in the caches, and pass it off as a difference between runs. This takes the
// first of those pages out of the way.
#pragma once

#include <sys/mman.h>

#include <array>
#include <cstddef>
#include <memory>

namespace quern::launch {

class Ballast {
 public:
  /// Between executions. It holds up to 48 MiB, and does nothing if that is not to be had.
  void shift();

 private:
  static constexpr std::size_t piece_bytes = std::size_t{12} << 20U;

  struct Unmap {
    void operator()(void* piece) const { munmap(piece, piece_bytes); }
  };

  std::array<std::unique_ptr<void, Unmap>, 3> pieces_;
  std::size_t shifts_ = 0;
};

}  // namespace quern::launch
