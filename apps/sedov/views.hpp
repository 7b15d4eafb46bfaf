// SPDX-License-Identifier: Apache-2.0
// How the solver keeps data in Kokkos and launches its kernels.
#pragma once

#include <Kokkos_Core.hpp>
#include <string>
#include <vector>

#include "vector.hpp"

namespace sedov {

using Scalars = Kokkos::View<double*>;
using Vectors = Kokkos::View<double* [3]>;
using Indices = Kokkos::View<int*>;

/// A reduction into memory that both sides reach costs one wait for the GPU. Into a scalar, it
/// costs two.
#ifdef KOKKOS_HAS_SHARED_HOST_PINNED_SPACE
using ResultSpace = Kokkos::SharedHostPinnedSpace;
#else
using ResultSpace = Kokkos::HostSpace;
#endif

template <typename View>
KOKKOS_FORCEINLINE_FUNCTION Vector load(const View& view, int index) {
  return {view(index, 0), view(index, 1), view(index, 2)};
}

KOKKOS_FORCEINLINE_FUNCTION void store(const Vectors& view, int index, Vector value) {
  view(index, 0) = value.x;
  view(index, 1) = value.y;
  view(index, 2) = value.z;
}

/// Kernels capture whole structs of Views. Without the hint, a GPU launch of that size would wait
/// its turn for constant memory.
inline auto over(int begin, int end) {
  return Kokkos::Experimental::require(Kokkos::RangePolicy<Kokkos::IndexType<int>>(begin, end),
                                       Kokkos::Experimental::WorkItemProperty::HintLightWeight);
}
inline auto over(int count) { return over(0, count); }

/// Kokkos' fences take a label from 3.5 on.
inline void wait_for_kernels([[maybe_unused]] const std::string& label) {
#if KOKKOS_VERSION >= 30500
  Kokkos::DefaultExecutionSpace().fence(label);
#else
  Kokkos::DefaultExecutionSpace().fence();
#endif
}

/// A View of zeros.
template <typename View>
View zeros(const std::string& label, int count) {
  return View(label, static_cast<std::size_t>(count));
}

/// A View that `fill` sets on the host.
template <typename View, typename Fill>
View filled(const std::string& label, int count, Fill fill) {
  View view = zeros<View>(label, count);
  const auto mirror = Kokkos::create_mirror_view(view);
  fill(mirror);
  if (mirror.data() != view.data()) Kokkos::deep_copy(view, mirror);
  return view;
}

inline Indices indices_from(const std::string& label, const std::vector<int>& list) {
  return filled<Indices>(label, static_cast<int>(list.size()), [&](const auto& view) {
    std::copy(list.begin(), list.end(), view.data());
  });
}

template <typename View>
auto on_host(const View& view) {
  return Kokkos::create_mirror_view_and_copy(Kokkos::HostSpace(), view);
}

/// A Kokkos region that lasts until the end of its scope. Kokkos has its own from 4.1 on.
class Phase {
 public:
  explicit Phase(const std::string& name) { Kokkos::Profiling::pushRegion(name); }
  ~Phase() { Kokkos::Profiling::popRegion(); }
  Phase(const Phase&) = delete;
  Phase& operator=(const Phase&) = delete;
};

}  // namespace sedov
