// SPDX-License-Identifier: Apache-2.0
// Vectors in space, and the little arithmetic that must run on any device.
#pragma once

#include <Kokkos_Macros.hpp>
#include <cmath>

namespace sedov {

struct Vector {
  double x = 0;
  double y = 0;
  double z = 0;
};

KOKKOS_FORCEINLINE_FUNCTION Vector operator+(Vector a, Vector b) {
  return {a.x + b.x, a.y + b.y, a.z + b.z};
}
KOKKOS_FORCEINLINE_FUNCTION Vector operator-(Vector a, Vector b) {
  return {a.x - b.x, a.y - b.y, a.z - b.z};
}
KOKKOS_FORCEINLINE_FUNCTION Vector operator*(double factor, Vector a) {
  return {factor * a.x, factor * a.y, factor * a.z};
}
KOKKOS_FORCEINLINE_FUNCTION void operator+=(Vector& a, Vector b) { a = a + b; }
KOKKOS_FORCEINLINE_FUNCTION void operator-=(Vector& a, Vector b) { a = a - b; }

KOKKOS_FORCEINLINE_FUNCTION double dot(Vector a, Vector b) {
  return a.x * b.x + a.y * b.y + a.z * b.z;
}
KOKKOS_FORCEINLINE_FUNCTION Vector cross(Vector a, Vector b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}

// Kokkos 3.4 has no min and max for devices, and std::fmin is a library call on x86.
KOKKOS_FORCEINLINE_FUNCTION double lesser(double a, double b) { return a < b ? a : b; }
KOKKOS_FORCEINLINE_FUNCTION double greater(double a, double b) { return a > b ? a : b; }

/// Keeps round-off from running ahead of the shock.
KOKKOS_FORCEINLINE_FUNCTION double without_noise(double value) {
  return std::fabs(value) < 1e-7 ? 0 : value;
}

}  // namespace sedov
