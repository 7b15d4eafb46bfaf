// SPDX-License-Identifier: Apache-2.0
// Regions and marks, which Kokkos and quern's annotations both send. They share one stack.
#pragma once

namespace quern::recorder {

void push_region(const char* label) noexcept;
void pop_region() noexcept;
void mark(const char* label) noexcept;

}  // namespace quern::recorder
