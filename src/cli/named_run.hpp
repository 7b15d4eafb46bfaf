// SPDX-License-Identifier: Apache-2.0
// A run whose samples get their names from this machine's files, where it does not hold them yet.
#pragma once

#include <memory>

#include "model/run.hpp"
#include "symbols/binary.hpp"

namespace quern::cli {

class NamedRun {
 public:
  /// Runs that share `binaries` read each file once.
  explicit NamedRun(model::Run run, std::shared_ptr<symbols::Binaries> binaries =
                                        std::make_shared<symbols::Binaries>());

  /// Keeps the new names in the run, if it can be written.
  ~NamedRun();

  NamedRun(const NamedRun&) = delete;
  NamedRun& operator=(const NamedRun&) = delete;

  const model::Run& operator*() const { return run_; }

 private:
  model::Run run_;
};

}  // namespace quern::cli
