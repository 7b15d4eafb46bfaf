// SPDX-License-Identifier: Apache-2.0
// Refuses a mesh that will not fit. Linux would grant the memory, and kill the job when it is used.
#pragma once

#include <string>
#include <string_view>

#include "partition.hpp"
#include "world.hpp"

namespace sedov {

/// Collective; throws SharedFailure. A GPU refuses for itself, when it is asked for the memory.
void check_capacity(const Partition& partition, bool fields_are_on_host, const World& world);

/// The message for an allocation that failed all the same.
std::string allocation_failure(const Partition& partition, std::string_view reason);

}  // namespace sedov
