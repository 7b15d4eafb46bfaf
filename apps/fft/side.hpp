// SPDX-License-Identifier: Apache-2.0
// The input or the output of a transform: a View, and the values that belong in it.
#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>
#include <type_traits>

#include "signal.hpp"

namespace fft {

template <typename Value, typename Layout>
struct Side {
  Kokkos::View<Value**, Layout> view;
  Signal signal;
  bool is_spectrum;
  double scale;  ///< of its values over the signal's, since an inverse transform is not normalised

  void fill() const { Kokkos::parallel_for("fill", Policy<Fill>(0, count()), *this); }

  /// The norm of what is wrong, over the norm of what is right.
  [[nodiscard]] double relative_error() const {
    Exact squares;  // two sums in one pass: what is wrong as real, and what is right as imaginary
    Kokkos::parallel_reduce("check", Policy<Check>(0, count()), *this, squares);
    return std::sqrt(squares.real() / squares.imag());
  }

  struct Fill {};
  struct Check {};

  KOKKOS_FUNCTION void operator()(Fill /*tag*/, std::int64_t index) const {
    const Place at = place_of(index);
    const Exact value = expected(at);
    if constexpr (std::is_floating_point_v<Value>) {
      view(at.row, at.column) = static_cast<Value>(value.real());
    } else {
      using Real = typename Value::value_type;
      view(at.row, at.column) =
          Value(static_cast<Real>(value.real()), static_cast<Real>(value.imag()));
    }
  }

  KOKKOS_FUNCTION void operator()(Check /*tag*/, std::int64_t index, Exact& squares) const {
    const Place at = place_of(index);
    const Exact right = expected(at);
    const Exact wrong = Exact(view(at.row, at.column)) - right;
    squares += Exact((wrong * Kokkos::conj(wrong)).real(), (right * Kokkos::conj(right)).real());
  }

  template <typename Tag>
  using Policy = Kokkos::RangePolicy<Tag, Kokkos::IndexType<std::int64_t>>;

  struct Place {
    std::int64_t row;
    std::int64_t column;
  };

  [[nodiscard]] std::int64_t count() const { return static_cast<std::int64_t>(view.size()); }

  // In the order of memory.
  [[nodiscard]] KOKKOS_FUNCTION Place place_of(std::int64_t index) const {
    const auto rows = static_cast<std::int64_t>(view.extent(0));
    const auto columns = static_cast<std::int64_t>(view.extent(1));
    return std::is_same_v<Layout, Kokkos::LayoutLeft> ? Place{index % rows, index / rows}
                                                      : Place{index / columns, index % columns};
  }

  [[nodiscard]] KOKKOS_FUNCTION Exact expected(Place at) const {
    return scale *
           (is_spectrum ? signal.frequency(at.row, at.column) : signal.sample(at.row, at.column));
  }
};

}  // namespace fft
