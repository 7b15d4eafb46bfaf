// SPDX-License-Identifier: Apache-2.0
// A query's rows, written to standard output.
#pragma once

#include <cstddef>

#include "query/query.hpp"

namespace quern::query {

/// No more than `most_rows`, unless that is zero.
void print_table(Query& query, std::size_t most_rows);

void print_csv(Query& query);
void print_json(Query& query);

}  // namespace quern::query
