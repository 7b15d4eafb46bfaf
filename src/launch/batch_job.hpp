// SPDX-License-Identifier: Apache-2.0
// The scheduler's job in which the launcher runs. There a refusal to start would cost the user an
// allocation, and the same command may come again after a requeue.
#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace quern::launch {

struct BatchJob {
  std::string digest;
  std::uint32_t attempt = 1;
};

std::optional<BatchJob> find_batch_job();

/// Whether this is a scheduler's job with nobody at a terminal to correct a command.
bool is_unattended();

}  // namespace quern::launch
