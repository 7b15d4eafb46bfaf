// SPDX-License-Identifier: Apache-2.0
#include "materials.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdlib>
#include <stdexcept>

namespace sedov {
namespace {

int draw_below(int limit) { return std::rand() % limit; }

// Elements join regions in runs, most of them short.
int draw_run_length() {
  struct Band {
    int per_mille;  ///< with those before it
    int shortest;
    int longest;
  };
  constexpr std::array<Band, 7> bands{{{773, 1, 15},
                                       {937, 16, 31},
                                       {970, 32, 63},
                                       {974, 64, 127},
                                       {978, 128, 255},
                                       {981, 256, 511},
                                       {1000, 512, 2048}}};
  const int lot = draw_below(1000);
  const Band& band = *std::find_if(bands.begin(), bands.end(),
                                   [lot](const Band& each) { return lot < each.per_mille; });
  return band.shortest + draw_below(band.longest - band.shortest + 1);
}

std::vector<int> cumulative_weights(const Options& options) {
  std::vector<int> weights;
  double sum = 0;
  for (int region = 1; region <= options.materials; ++region) {
    sum += std::pow(region, options.imbalance);
    if (sum > RAND_MAX)
      throw std::invalid_argument("-b is too large for so many regions. Lower -b or -r.");
    weights.push_back(static_cast<int>(sum));
  }
  return weights;
}

// The lower half is cheap, about one in twenty is very dear, and the rest are dear.
Material material_for(int region, const Options& options) {
  const int very_dear = (options.materials + 15) / 20;
  const int dear_passes = 1 + options.extra_cost;
  if (region < options.materials / 2) return {0, 0, 1, "equation of state, cheap regions"};
  if (region < options.materials - very_dear)
    return {0, 0, dear_passes, "equation of state, dear regions"};
  return {0, 0, 10 * dear_passes, "equation of state, very dear regions"};
}

}  // namespace

void check_imbalance(const Options& options) { cumulative_weights(options); }

Materials draw_materials(const Options& options, int elements, int rank) {
  const std::vector<int> weights = cumulative_weights(options);
  std::vector<std::vector<int>> members(weights.size());
  std::srand(static_cast<unsigned>(rank));
  for (int next = 0, previous = -1; next < elements;) {
    // Each rank has another region for its largest.
    const auto drawn =
        std::upper_bound(weights.begin(), weights.end(), draw_below(weights.back())) -
        weights.begin();
    const int region = (static_cast<int>(drawn) + rank) % options.materials;
    if (region == previous && options.materials > 1) continue;
    const int end = std::min(next + draw_run_length(), elements);
    while (next < end) members[static_cast<std::size_t>(region)].push_back(next++);
    previous = region;
  }

  Materials materials;
  for (const std::vector<int>& list : members) {
    Material& material = materials.regions.emplace_back(
        material_for(static_cast<int>(materials.regions.size()), options));
    material.begin = static_cast<int>(materials.elements.size());
    materials.elements.insert(materials.elements.end(), list.begin(), list.end());
    material.end = static_cast<int>(materials.elements.size());
  }
  return materials;
}

std::vector<Material> batches_of(const std::vector<Material>& regions) {
  std::vector<Material> batches;
  for (const Material& region : regions) {
    if (region.begin == region.end) continue;
    if (batches.empty() || batches.back().kernel_label != region.kernel_label)
      batches.push_back(region);
    batches.back().end = region.end;
  }
  return batches;
}

}  // namespace sedov
