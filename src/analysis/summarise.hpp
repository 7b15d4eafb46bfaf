// SPDX-License-Identifier: Apache-2.0
// Makes the summary of a run.
#pragma once

#include <optional>
#include <string>

#include "analysis/summary.hpp"
#include "model/run.hpp"

namespace quern::analysis {

/// Whether a summary also says where each node of each process went, which exports need.
enum class Detail : std::uint8_t { totals, nodes };

/// With `only_region`, times and calls are only those inside regions of that name; if there is no
/// such region, or nothing can be read, it throws model::Error. Lists come longest first.
Summary summarise(const model::Run& run, const std::optional<std::string>& only_region = {},
                  Detail detail = Detail::totals);

}  // namespace quern::analysis
