// SPDX-License-Identifier: Apache-2.0
// Whether a centre's default applies to this process.
#pragma once

#include <string_view>

#include "format/run.hpp"
#include "options/options.hpp"

namespace quern::recorder::site {

/// False if the user has opted out, records the program in another way, or has a tool for Kokkos.
/// It may be called before any constructor has run.
inline bool is_in_charge() {
  using format::read_variable;
  const std::string_view choice = read_variable(format::variable::site);
  return !read_variable(format::variable::site_folder).empty() &&
         (choice.empty() || choice == "1") && read_variable(format::variable::execution).empty() &&
         read_variable(options::output.variable).empty() &&
         format::find_variable(format::kokkos_tools_variable) == nullptr &&
         format::find_variable(format::old_kokkos_tools_variable) == nullptr;
}

}  // namespace quern::recorder::site
