// SPDX-License-Identifier: Apache-2.0
// What the pages are put together from.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "analysis/tables/declarations.hpp"
#include "analysis/timeline/overview.hpp"
#include "analysis/totals/rank_map.hpp"
#include "report/json_parts.hpp"
#include "text/text.hpp"

namespace quern::report {

std::string document_for(const Json& data);

Json explain_data(const analysis::Summary& summary);
Json flame_data(const analysis::Summary& summary);
Json ranks_data(const analysis::Summary& summary, const std::vector<analysis::RankRow>& rows);
Json timeline_data(const analysis::Overview& overview, const analysis::Summary& summary);

/// The first rows of a table, as --json has them.
Json first_rows(const analysis::Summary& summary, std::string_view table, std::size_t most);

/// Any bytes as a page shows them, and of bounded length.
inline std::string page_text(std::string_view bytes, std::size_t columns = 160) {
  return printable(elided(bytes, columns));
}

/// Like array_of, for no more than the first `most`.
template <typename List, typename Convert>
Json first_of(const List& list, std::size_t most, Convert convert) {
  Json array = Json::array();
  for (auto entry = list.begin(); entry != list.end() && array.size() < most; ++entry)
    array.push_back(convert(*entry));
  return array;
}

}  // namespace quern::report
