// SPDX-License-Identifier: Apache-2.0
// Tells which of the processes' GPUs are one card, and who shared it.
#pragma once

#include "analysis/summary.hpp"

namespace quern::analysis {

/// From `device.gpus`, gives the cards, their wall time and their sharers, and warns of sharing.
void count_cards(Summary& summary);

}  // namespace quern::analysis
