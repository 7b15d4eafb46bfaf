// SPDX-License-Identifier: Apache-2.0
// A vendor's tracer serves one client, and the program's claim comes first. When the program calls
// one of the functions with which a client begins, quern's tracer stops before the call goes on.
#pragma once

#include "recorder/loader/object.hpp"

namespace quern::recorder::device {

void wrap_tracer_library(const loader::Object& library);

bool program_uses_tracer();

}  // namespace quern::recorder::device
