// SPDX-License-Identifier: Apache-2.0
// Reads a profile's progress points and causal experiments, which refer to nothing but its texts.
#pragma once

#include <string_view>

#include "model/blocks.hpp"
#include "model/process.hpp"

namespace quern::model {

class CausalReader {
 public:
  CausalReader(const ByOffset<std::string_view>& texts, Process& process)
      : texts_(texts), process_(process) {}

  /// Each returns whether the block makes sense.
  bool read_progress(const format::Progress& block);
  bool read_experiment(const format::Experiment& block);
  bool read_target_time(const format::TargetTime& block);
  bool read_recurrence(const format::Recurrence& block);

 private:
  const ByOffset<std::string_view>& texts_;
  Process& process_;
};

}  // namespace quern::model
