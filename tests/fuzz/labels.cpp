// SPDX-License-Identifier: Apache-2.0
// A label or a symbol, through all that shortens or escapes it.
#include "analysis/names/kernel_names.hpp"
#include "analysis/names/type_names.hpp"
#include "target.hpp"
#include "text/text.hpp"

void quern::fuzzing::fuzz_labels(std::string_view input) {
  analysis::name_kernel(input);
  analysis::short_name_of_function(input);
  analysis::short_name_of_symbol(input);
  shell_quoted(input);
  for (const char byte : printable(input)) require(static_cast<unsigned char>(byte) >= ' ');
  require(as_utf8(input).size() >= input.size());
  require(width_of(elided(input, 20)) <= 20);
}
