// SPDX-License-Identifier: Apache-2.0
// Folded stacks, for flame graphs: "outer;inner value" on each line. The format has no quoting.
#include <fmt/ranges.h>

#include <algorithm>

#include "export/formats.hpp"
#include "export/output.hpp"
#include "export/stacks.hpp"
#include "text/text.hpp"

namespace quern::exports {
namespace {

std::string frame_text(std::string_view name) {
  std::string text = replace_all(printable(name), ";", "\\x3B");
  // A reader would take the number in "step 3" for a second column of values.
  const std::size_t last = text.find_last_not_of("0123456789.");
  if (last != std::string::npos && text[last] == ' ') text.replace(last, 1, "␣");
  return text;
}

}  // namespace

void write_folded(const Job& job) {
  const auto* metric = std::find_if(metrics.begin(), metrics.end(),
                                    [&](const Metric& each) { return each.name == job.choice; });
  Output output(job.path);
  std::vector<std::string> texts;
  for_each_stack(job.summary, [&](const Stack& stack) {
    texts.resize(stack.frames.size());
    texts.back() = frame_text(stack.frames.back().name);
    if (const std::uint64_t value =
            stack.values.at(static_cast<std::size_t>(metric - metrics.begin())))
      output.print("{} {}\n", fmt::join(texts, ";"), value);
  });
  output.close();
}

}  // namespace quern::exports
