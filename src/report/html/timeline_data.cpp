// SPDX-License-Identifier: Apache-2.0
// An overview as flat lists of whole numbers, which are short as text and quick to parse.
#include <algorithm>
#include <map>

#include "report/html/parts.hpp"
#include "report/phrases.hpp"

namespace quern::report {
namespace {

using namespace analysis;

/// Numbers the subjects that blocks have, in the order of their first use.
class SubjectList {
 public:
  explicit SubjectList(const Overview& overview) : overview_(overview) {}

  std::size_t number_of(std::uint32_t subject) {
    if (const auto known = numbers_.find(subject); known != numbers_.end()) return known->second;
    if (list_.size() >= most) return 0;
    list_.push_back(Json::array(
        {printable(overview_.subjects[subject].name), overview_.subjects[subject].category}));
    return numbers_[subject] = list_.size() - 1;
  }

  [[nodiscard]] const Json& list() const { return list_; }

 private:
  static constexpr std::size_t most = 5000;

  const Overview& overview_;
  std::map<std::uint32_t, std::size_t> numbers_;
  Json list_ = Json::array({Json::array({folded_label, "quern"})});
};

Json row_data(const Overview::Row& row, SubjectList& subjects) {
  std::vector<std::int64_t> numbers;
  Nanoseconds latest{};
  for (const Overview::Block& block : row) {
    const Nanoseconds length = block.end - block.begin;
    const double fill = length.count() > 0 ? Seconds(block.busy) / length : 1;
    numbers.insert(numbers.end(), {(block.begin - latest).count(), length.count(),
                                   static_cast<std::int64_t>(subjects.number_of(block.subject)),
                                   static_cast<std::int64_t>(block.calls),
                                   static_cast<std::int64_t>(100 * std::clamp(fill, 0.0, 1.0))});
    latest = block.end;
  }
  return numbers;
}

Json sites_data(const Summary& summary, std::string_view table,
                const std::vector<const Site*>& sites) {
  Json rows = first_rows(summary, table, sites.size());
  for (std::size_t index = 0; index < rows.size(); ++index) {
    const Site& site = *sites[index];
    rows[index].erase("label");
    rows[index].erase("within");
    rows[index]["name"] = site.kind ? page_text(shown_name(site.name)) : "(outside all regions)";
  }
  return rows;
}

template <typename Entry>
std::vector<const Site*> first_sites(const std::vector<Entry>& entries) {
  std::vector<const Site*> sites(std::min<std::size_t>(entries.size(), 12));
  for (std::size_t index = 0; index < sites.size(); ++index) sites[index] = &entries[index].site;
  return sites;
}

}  // namespace

Json timeline_data(const Overview& overview, const Summary& summary) {
  SubjectList subjects(overview);
  const auto track_data = [&](const Overview::Track& track) {
    return Json{{"name", page_text(track.name)},
                {"rows", array_of(track.rows, [&](const Overview::Row& row) {
                   return row_data(row, subjects);
                 })}};
  };
  Json processes = array_of(overview.processes, [&](const Overview::Group& process) {
    return Json{{"name", page_text(process.name)},
                {"tracks", array_of(process.tracks, track_data)}};
  });
  return {{"subjects", subjects.list()},
          {"processes", std::move(processes)},
          {"calls", overview.calls},
          {"resolution_s", Seconds(overview.resolution).count()},
          {"processes_left_out", overview.processes_left_out},
          {"tracks_left_out", overview.tracks_left_out},
          {"critical_path",
           sites_data(summary, "critical_path", first_sites(summary.waits->critical_path))},
          {"wait_causes", sites_data(summary, "wait_causes", first_sites(summary.waits->causes))}};
}

}  // namespace quern::report
