// SPDX-License-Identifier: Apache-2.0
// Turns the OTF2 library's errors into WriteError.
#pragma once

#include <otf2/otf2.h>

namespace quern::exports::otf2 {

/// From now on the library prints none, and `check` finds them.
void catch_errors();

/// Throws for this code, or for an earlier error that the library did not return.
void check(OTF2_ErrorCode code);

}  // namespace quern::exports::otf2
