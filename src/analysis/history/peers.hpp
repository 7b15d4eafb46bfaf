// SPDX-License-Identifier: Apache-2.0
// Takes the machine's noise out of a series. A kernel's peers are those whose noise is most like
// its own, since they wait for the same part of the machine.
#pragma once

#include <vector>

#include "analysis/history/history.hpp"

namespace quern::analysis {

/// `noises` has each series without its levels, or nothing for one that is to be no peer. The
/// result is the series of that `index`, less what its peers' noise predicts.
Points without_shared_noise(Points points, const Points& own_noise, std::size_t index,
                            const std::vector<Points>& noises);

/// In robust standard deviations, as `without_shared_noise` takes the peers' noise.
Points in_deviations(Points noise);

}  // namespace quern::analysis
