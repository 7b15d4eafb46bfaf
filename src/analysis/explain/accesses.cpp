// SPDX-License-Identifier: Apache-2.0
#include "analysis/explain/accesses.hpp"

#include <algorithm>
#include <map>

namespace quern::analysis::explain {
namespace {

std::uint64_t magnitude_of(std::uint64_t bits) {
  return static_cast<std::int64_t>(bits) < 0 ? 0 - bits : bits;
}

Pattern pattern_of_uneven(const std::array<Number, 4>& addresses) {
  if (addresses[3].is_from_data) return Pattern::gather;
  // An index that is computed, as by a hash, is as bad as one that is read. One that wraps is not.
  constexpr std::uint64_t far = 256;
  for (std::size_t trip = 1; trip < addresses.size(); ++trip) {
    const Number step = addresses[trip] - addresses[trip - 1];
    if (!step.is_known() || magnitude_of(step.known) < far) return Pattern::unknown;
  }
  return Pattern::gather;
}

Access access_at(const Route& route, const Trips& trips, std::size_t place) {
  const std::array<Number, 4> addresses{trips[0].addresses[place], trips[1].addresses[place],
                                        trips[2].addresses[place], trips[3].addresses[place]};
  const Number step = addresses[3] - addresses[2];
  Access access;
  access.instruction = route[place];
  access.address = addresses[0];
  access.moves = !(step == Number{}) || !(addresses[2] == addresses[1]);
  if (!access.moves) return access;
  const bool is_even = step == addresses[2] - addresses[1];
  if (route[place]->memory->has_vector_index()) {
    // Compilers also make vectors of strided elements in this way.
    access.pattern = addresses[3].is_from_data ? Pattern::gather : Pattern::strided;
  } else if (!is_even) {
    access.pattern = pattern_of_uneven(addresses);
  } else {
    access.pattern = Pattern::strided;
    access.step_bytes = step.is_known() ? magnitude_of(step.known) : 0;
  }
  return access;
}

// An unrolled loop, or one over the fields of a record, has several accesses within one step.
void judge_density(Access& access, const std::vector<Access>& all) {
  const std::uint64_t step = access.step_bytes;
  std::map<std::uint64_t, std::uint64_t> pieces;  // their sizes, by their offset within a step
  for (const Access& other : all) {
    const Number distance = other.address - access.address;
    if (other.step_bytes != step || !distance.is_known() || magnitude_of(distance.known) >= step)
      continue;
    std::uint64_t& bytes = pieces[(distance.known + step) % step];
    bytes = std::max<std::uint64_t>(bytes, other.instruction->memory->bytes);
  }
  std::uint64_t covered = 0;
  std::uint64_t end = 0;
  std::vector<std::uint64_t> starts;  // of runs of adjacent pieces
  for (const auto& [offset, bytes] : pieces) {
    if (starts.empty() || offset > end) starts.push_back(offset);
    covered += std::max(offset + bytes, end) - std::max(offset, end);
    end = std::max(offset + bytes, end);
  }
  access.used = std::min(static_cast<double>(covered) / static_cast<double>(step), 1.0);
  if (access.used >= 0.5) {
    access.pattern = Pattern::contiguous;
    return;
  }
  const bool is_unrolled = starts.size() > 1 && starts[1] * starts.size() == step;
  access.stride_bytes = is_unrolled ? starts[1] : step;
}

}  // namespace

std::vector<Access> accesses_of(const Route& route, const Trips& trips) {
  std::vector<Access> accesses;
  for (std::size_t place = 0; place < route.size(); ++place) {
    if (route[place]->may_access_view()) accesses.push_back(access_at(route, trips, place));
  }
  for (Access& access : accesses) {
    if (access.step_bytes != 0) judge_density(access, accesses);
  }
  return accesses;
}

std::optional<std::uint64_t> trips_left(const Trips& trips) {
  std::optional<std::uint64_t> least;
  for (std::size_t place = 0; place < trips[0].differences.size(); ++place) {
    const Number first = trips[0].differences[place];
    const Number change = trips[1].differences[place] - first;
    const bool closes_in = (first.known ^ change.known) >> 63U != 0 || first.known == 0;
    if (!first.is_known() || !change.is_known() || change.known == 0 || !closes_in) continue;
    const std::uint64_t left = magnitude_of(first.known) / magnitude_of(change.known);
    least = std::min(least.value_or(left), left);
  }
  return least;
}

}  // namespace quern::analysis::explain
