// SPDX-License-Identifier: Apache-2.0
// A signal whose transform is known in closed form: a tone and an impulse of like energy. The tone
// leaves no sample zero and the impulse no frequency, and neither is symmetric in the two axes.
#pragma once

#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdint>

namespace fft {

/// Expected values are worked out in double precision, whatever the transform's.
using Exact = Kokkos::complex<double>;

class Signal {
 public:
  /// A signal in one dimension has one row or one column.
  Signal(std::int64_t rows, std::int64_t columns, bool is_real)
      : rows_(rows), columns_(columns), is_real_(is_real), height_(std::sqrt(size())) {}

  [[nodiscard]] KOKKOS_FUNCTION double size() const {
    return static_cast<double>(rows_ * columns_);
  }

  [[nodiscard]] KOKKOS_FUNCTION Exact sample(std::int64_t row, std::int64_t column) const {
    Exact value = amplitude() * turn(row * (rows_ / 3), column * (columns_ / 5));
    if (row == rows_ / 7 && column == columns_ / 11) value += height_;
    return is_real_ ? Exact(value.real()) : value;
  }

  [[nodiscard]] KOKKOS_FUNCTION Exact frequency(std::int64_t row, std::int64_t column) const {
    const Exact impulse = height_ * Kokkos::conj(turn(row * (rows_ / 7), column * (columns_ / 11)));
    if (!is_real_) return impulse + tone(row, column);
    const Exact mirror = tone((rows_ - row) % rows_, (columns_ - column) % columns_);
    return impulse + 0.5 * (tone(row, column) + Kokkos::conj(mirror));
  }

 private:
  KOKKOS_FUNCTION static Exact amplitude() { return {0.6, -0.8}; }

  [[nodiscard]] KOKKOS_FUNCTION Exact tone(std::int64_t row, std::int64_t column) const {
    return row == rows_ / 3 && column == columns_ / 5 ? size() * amplitude() : Exact(0);
  }

  // Whole turns go first, in integers, so that the angle is exact to its last bits.
  [[nodiscard]] KOKKOS_FUNCTION Exact turn(std::int64_t down, std::int64_t across) const {
    const std::int64_t steps = (down % rows_) * columns_ + (across % columns_) * rows_;
    const double angle = 6.283185307179586477 * static_cast<double>(steps) / size();
    return {cos(angle), sin(angle)};
  }

  std::int64_t rows_;
  std::int64_t columns_;
  bool is_real_;
  double height_;  ///< of the impulse
};

}  // namespace fft
