// SPDX-License-Identifier: Apache-2.0
#include "analysis/totals/subject.hpp"

#include <fmt/format.h>

#include "analysis/names/copy_ends.hpp"
#include "analysis/names/kernel_names.hpp"
#include "analysis/names/type_names.hpp"

namespace quern::analysis {
namespace {

std::string name_copy(std::string_view label, bool to_itself) {
  const auto [from, to] = ends_of_copy(label);
  if (to_itself) return fmt::format("copy {} to itself", quote_view(from.view));
  const std::string spaces =
      from.space == to.space ? "" : fmt::format(" ({} to {})", from.space, to.space);
  if (from.is_scalar()) return fmt::format("fill View {}", quote_view(to.view));
  if (to.is_scalar()) return fmt::format("read View {}{}", quote_view(from.view), spaces);
  return fmt::format("copy {} to {}{}", quote_view(from.view), quote_view(to.view), spaces);
}

std::string name_allocation(std::string_view label) {
  std::vector<std::string_view> space_and_view = model::split_fields(label);
  space_and_view.resize(2);
  return fmt::format("allocate {} in {}", quote_view(space_and_view[1]), space_and_view[0]);
}

std::string name_of(const model::Node& node) {
  if (node.folded) return std::string(folded_label);
  const std::string_view side = node.device_side ? "device" : "host";
  switch (node.kind) {
    case Kind::copy: return name_copy(node.label, node.to_itself);
    case Kind::allocation: return name_allocation(node.label);
    case Kind::dual_view_sync:
      return fmt::format("sync DualView {} to the {}", quote_view(node.label), side);
    case Kind::dual_view_modify:
      return fmt::format("modify DualView {} on the {}", quote_view(node.label), side);
    case Kind::device_kernel: return short_name_of_symbol(node.label);
    default: return std::string(node.label);
  }
}

void describe(Subject& subject, const model::Node& node, Labels& labels) {
  subject.kind = node.kind;
  subject.backend = node.backend;
  subject.device_side = node.device_side;
  subject.to_itself = node.to_itself;
  if (model::is_kernel(node.kind) && !node.folded) {
    const KernelName kernel = name_kernel(subject.label);
    subject.name = labels.keep(kernel.name);
    subject.origin = kernel.origin;
    subject.view = kernel.view;
  } else {
    subject.name = labels.keep(name_of(node));
    subject.origin = node.folded                        ? Origin::folded
                     : node.kind == Kind::device_kernel ? Origin::device
                                                        : Origin::user;
  }
}

}  // namespace

Subject& Subjects::of(const model::Node& node) {
  int variant = 0;
  if (model::is_kernel(node.kind)) variant = static_cast<int>(node.backend);
  if (is_dual_view(node.kind)) variant = static_cast<int>(node.device_side);
  if (node.kind == Kind::copy) variant = static_cast<int>(node.to_itself);
  if (const auto known = subjects_.find({node.kind, variant, node.folded, node.label});
      known != subjects_.end()) {
    return known->second;
  }
  const std::string_view label = labels_.keep(node.label);
  Subject& subject = subjects_[{node.kind, variant, node.folded, label}];
  subject.label = node.folded ? folded_label : label;
  describe(subject, node, labels_);
  in_order_.push_back(&subject);
  return subject;
}

void Subjects::tell_namesakes_apart() {
  // By name, then label.
  std::map<std::string_view, std::map<std::string_view, std::size_t>> numbers;
  for (Subject* subject : in_order_) {
    if (!subject->listed ||
        (subject->origin != Origin::unlabelled && subject->origin != Origin::device))
      continue;
    auto& namesakes = numbers[subject->name];
    const std::size_t number =
        namesakes.try_emplace(subject->label, namesakes.size() + 1).first->second;
    if (number > 1) subject->name = labels_.keep(fmt::format("{} #{}", subject->name, number));
  }
}

}  // namespace quern::analysis
