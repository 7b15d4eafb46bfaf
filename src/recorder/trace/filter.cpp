// SPDX-License-Identifier: Apache-2.0
#include "recorder/trace/filter.hpp"

#include <algorithm>
#include <vector>

namespace quern::recorder::trace {
namespace {

// Not tolower, whose locale is the program's.
char in_lower_case(char letter) {
  return letter >= 'A' && letter <= 'Z' ? static_cast<char>(letter - 'A' + 'a') : letter;
}

bool matches_any(std::string_view label, std::string_view kind,
                 const std::vector<std::string>& texts) {
  const auto same = [](char a, char b) { return in_lower_case(a) == in_lower_case(b); };
  return std::any_of(texts.begin(), texts.end(), [&](const std::string& text) {
    return text == kind ||
           std::search(label.begin(), label.end(), text.begin(), text.end(), same) != label.end();
  });
}

}  // namespace

Filter::Filter(const TraceSettings& settings, const Profile& profile)
    : settings_(settings), profile_(profile) {
  if (settings.include.empty() && settings.exclude.empty() && !settings.region) return;
  // Unlike new, this touches only the pages that are used.
  entries_.reset(static_cast<Entry*>(
      std::calloc(profile.mapping().capacity_bytes() / format::block_alignment, sizeof(Entry))));
  if (!entries_) throw std::bad_alloc();
}

Filter::Verdict Filter::verdict_below(Verdict parent, std::string_view label,
                                      std::string_view kind) const {
  if (parent == Verdict::excluded || matches_any(label, kind, settings_.exclude))
    return Verdict::excluded;
  return matches_any(label, kind, settings_.include) ? Verdict::included : parent;
}

Filter::Entry Filter::judge(NodeRef node) {
  if (!entries_) return {Verdict::included, Verdict::included};
  std::vector<NodeRef> unknown;
  for (NodeRef ref = node; ref && entry_of(ref).verdict == Verdict::unknown;
       ref = profile_.at(ref).parent)
    unknown.push_back(ref);
  for (auto ref = unknown.rbegin(); ref != unknown.rend(); ++ref) {
    const format::Node& block = profile_.at(*ref);
    if (!block.parent) {
      entry_of(*ref).verdict = settings_.include.empty() ? Verdict::included : Verdict::unmatched;
      continue;
    }
    const std::string_view label = profile_.text(block.label);
    // Kokkos labels most of these itself, with no word in common.
    const bool is_kokkos_named =
        block.kind == format::Kind::fence || block.kind == format::Kind::copy;
    const Verdict verdict = verdict_below(entry_of(block.parent).verdict, label,
                                          is_kokkos_named ? format::name_of(block.kind) : "");
    const bool moves_window = block.kind == format::Kind::region && label == settings_.region;
    entry_of(*ref) = {verdict, moves_window ? Verdict::unknown : verdict};
  }
  return entry_of(node);
}

bool Filter::includes(NodeRef node) { return judge(node).verdict == Verdict::included; }

bool Filter::includes(NodeRef parent, std::string_view label) {
  return verdict_below(judge(parent).verdict, label) == Verdict::included;
}

bool Filter::is_window_region(NodeRef node) { return judge(node).for_hot_path == Verdict::unknown; }

}  // namespace quern::recorder::trace
