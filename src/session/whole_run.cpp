// SPDX-License-Identifier: Apache-2.0
#include "session/whole_run.hpp"

#include "analysis/summarise.hpp"
#include "analysis/waits/waits.hpp"
#include "report/html/pages.hpp"
#include "session/mpi_group.hpp"

namespace quern::session {

const analysis::Summary& WholeRun::whole_summary() {
  if (!whole_summary_) whole_summary_ = analysis::summarise(whole_, {}, analysis::Detail::nodes);
  return *whole_summary_;
}

bool WholeRun::add_waits(analysis::Summary& summary, bool alone) {
  const auto group = alone ? std::make_unique<analysis::ProcessGroup>() : join_group(summary);
  analysis::Waits waits = analysis::analyse_waits(whole_, whole_summary(), *group);
  analysis::keep_only(waits, shown_, summary.only_region);
  analysis::warn_about_waits(waits, summary.warnings);
  summary.waits = std::make_shared<analysis::Waits>(std::move(waits));
  return group->member() == 0;
}

void WholeRun::add_what_if(analysis::Summary& summary,
                           const std::vector<analysis::Speedup>& speedups) {
  summary.what_if =
      std::make_shared<analysis::WhatIf>(analysis::suppose(whole_, whole_summary(), speedups));
  const std::vector<analysis::Warning>& warnings = summary.what_if->warnings;
  summary.warnings.insert(summary.warnings.end(), warnings.begin(), warnings.end());
}

std::string WholeRun::page_of(const analysis::Summary& summary) {
  std::optional<analysis::Overview> overview;
  if (summary.waits) overview = analysis::overview_of(shown_, whole_summary(), summary.waits->legs);
  return report::html_page(summary, analysis::map_ranks(shown_, summary), overview);
}

}  // namespace quern::session
