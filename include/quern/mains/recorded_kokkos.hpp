// SPDX-License-Identifier: Apache-2.0
// Kokkos and a Session for a test program. They start only when tests are about to run, so that
// listing the tests, as CMake does at build time, needs no GPU and leaves no run.
#pragma once

#include <Kokkos_Core.hpp>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "quern/session.hpp"

namespace quern::detail {

class RecordedKokkos {
 public:
  /// Takes Kokkos' flags out of the arguments, since a test framework may refuse them.
  RecordedKokkos(int& argc, char** argv) : words_{argv[0]} {
    int kept = 1;
    for (int index = 1; index < argc; ++index) {
      if (std::string_view(argv[index]).substr(0, 9) == "--kokkos-") {
        words_.push_back(argv[index]);
      } else {
        argv[kept++] = argv[index];
      }
    }
    argv[argc = kept] = nullptr;
  }

  void start() {
    if (kokkos_) return;
    int count = static_cast<int>(words_.size());
    words_.push_back(nullptr);
    session_.emplace(count, words_.data());
    kokkos_ = std::make_unique<Kokkos::ScopeGuard>(count, words_.data());
  }

 private:
  std::vector<char*> words_;
  std::optional<Session> session_;
  std::unique_ptr<Kokkos::ScopeGuard> kokkos_;
};

}  // namespace quern::detail
