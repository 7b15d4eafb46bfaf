// SPDX-License-Identifier: Apache-2.0
// The material regions. All are the same gas, but as in LULESH they differ in size and in how often
// their equation of state is evaluated, which imitates the imbalance of a real code.
#pragma once

#include <string>
#include <vector>

#include "options.hpp"

namespace sedov {

struct Material {
  int begin;  ///< its part of Materials::elements
  int end;
  int passes;  ///< how often its equation of state is evaluated in a step
  std::string kernel_label;
};

struct Materials {
  std::vector<Material> regions;
  std::vector<int> elements;  ///< region by region
};

/// Joins neighbouring regions that cost the same. One alone is too little work for a GPU's kernel.
std::vector<Material> batches_of(const std::vector<Material>& regions);

/// Throws std::invalid_argument if the imbalance is too great to draw.
void check_imbalance(const Options& options);

/// With the same C library, these are the regions that LULESH draws for this rank, so the two do
/// the same work.
Materials draw_materials(const Options& options, int elements, int rank);

}  // namespace sedov
