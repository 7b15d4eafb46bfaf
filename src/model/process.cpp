// SPDX-License-Identifier: Apache-2.0
#include "model/process.hpp"

#include <algorithm>

#include "options/values.hpp"

namespace quern::model {

std::optional<FrameIndex> Stacks::find(std::uint64_t offset) const {
  const auto found = std::partition_point(
      frames.begin(), frames.end(), [offset](const Frame& each) { return each.offset < offset; });
  if (found == frames.end() || found->offset != offset) return std::nullopt;
  return static_cast<FrameIndex>(found - frames.begin());
}

std::optional<std::uint32_t> Process::number_of(std::string_view key) const {
  return options::parse_number(value_of(key).value_or(""));
}

std::vector<std::string_view> split_fields(std::string_view label) {
  std::vector<std::string_view> fields;
  for (std::size_t end = label.find('\0'); end != std::string_view::npos; end = label.find('\0')) {
    fields.push_back(label.substr(0, end));
    label.remove_prefix(end + 1);
  }
  fields.push_back(label);
  return fields;
}

}  // namespace quern::model
