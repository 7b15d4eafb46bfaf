// SPDX-License-Identifier: Apache-2.0
// The geometry of a trilinear hexahedron, in terms of its modes.
//
// Corner c lies at ξ, η, ζ = ±1, by its three bits. A field that is given at the corners is then
//
//     f = m[0] + m[xi] ξ + m[eta] η + m[zeta] ζ + m[xi|eta] ξη + … + m[xi|eta|zeta] ξηζ,
//
// and a Walsh-Hadamard transform of 24 additions takes corners to modes. The three linear modes of
// the position are the Jacobian at the centre; the four others are the hourglass modes. Volumes,
// areas and forces are a few cross products of modes, where corners would need dozens.
#pragma once

#include "vector.hpp"

// An Octet stays in registers only if every loop over it is unrolled, and GCC must be told.
#if defined(__GNUC__) && !defined(__CUDACC__)
#define SEDOV_UNROLL _Pragma("GCC unroll 8")
#else
#define SEDOV_UNROLL
#endif

namespace sedov {

constexpr int xi = 1;
constexpr int eta = 2;
constexpr int zeta = 4;

/// A vector for each corner, or for each mode.
struct Octet {
  Vector at[8];

  KOKKOS_FORCEINLINE_FUNCTION Vector& operator[](int index) { return at[index]; }
  KOKKOS_FORCEINLINE_FUNCTION const Vector& operator[](int index) const { return at[index]; }
};

KOKKOS_FORCEINLINE_FUNCTION Octet modes_of(Octet field) {
  SEDOV_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int bit = 1 << axis;
    SEDOV_UNROLL
    for (int low = 0; low < 8; ++low) {
      if ((low & bit) != 0) continue;
      const Vector difference = field[low | bit] - field[low];
      field[low] += field[low | bit];
      field[low | bit] = difference;
    }
  }
  SEDOV_UNROLL
  for (int mode = 0; mode < 8; ++mode) field[mode] = 0.125 * field[mode];
  return field;
}

KOKKOS_FORCEINLINE_FUNCTION Octet corners_of(Octet field) {
  SEDOV_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int bit = 1 << axis;
    SEDOV_UNROLL
    for (int low = 0; low < 8; ++low) {
      if ((low & bit) != 0) continue;
      const Vector sum = field[low] + field[low | bit];
      field[low] -= field[low | bit];
      field[low | bit] = sum;
    }
  }
  return field;
}

/// The modes of one axis and of the two that follow it.
struct Axes {
  int own;
  int next;
  int last;
};

KOKKOS_FORCEINLINE_FUNCTION constexpr Axes axes_from(int axis) {
  return {1 << axis, 1 << (axis + 1) % 3, 1 << (axis + 2) % 3};
}

/// A quarter of the area vector of the cut through the centre, across an axis.
KOKKOS_FORCEINLINE_FUNCTION Vector central_area(const Octet& shape, Axes axes) {
  return cross(shape[axes.next], shape[axes.last]);
}

/// What the taper of the element adds to that in the mean of the two faces across the axis.
KOKKOS_FORCEINLINE_FUNCTION Vector taper_area(const Octet& shape, Axes axes) {
  return cross(shape[axes.own | axes.next], shape[axes.own | axes.last]);
}

/// Exact, for any trilinear shape.
KOKKOS_FORCEINLINE_FUNCTION double volume_of(const Octet& shape) {
  double taper = 0;
  SEDOV_UNROLL
  for (int axis = 0; axis < 3; ++axis)
    taper += dot(shape[axes_from(axis).own], taper_area(shape, axes_from(axis)));
  return 8 * (dot(shape[xi], central_area(shape, axes_from(0))) + taper * (1.0 / 3));
}

/// The modes of the derivative of the volume by the corners' positions. The first and last are
/// zero.
KOKKOS_FORCEINLINE_FUNCTION Octet volume_gradient(const Octet& shape) {
  Octet gradient;
  SEDOV_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const Axes axes = axes_from(axis);
    gradient[axes.own] = central_area(shape, axes) + (1.0 / 3) * taper_area(shape, axes);
    gradient[axes.next | axes.last] =
        (1.0 / 3) * (cross(shape[axes.own | axes.next], shape[axes.next]) +
                     cross(shape[axes.last], shape[axes.own | axes.last]));
  }
  return gradient;
}

KOKKOS_FORCEINLINE_FUNCTION double largest_face_area(const Octet& shape) {
  double square = 0;
  SEDOV_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const Axes axes = axes_from(axis);
    const Vector along = shape[axes.own | axes.next];
    const Vector across = shape[axes.own | axes.last];
    const Vector upper = cross(shape[axes.next] + along, shape[axes.last] + across);
    const Vector lower = cross(shape[axes.next] - along, shape[axes.last] - across);
    square = greater(square, greater(dot(upper, upper), dot(lower, lower)));
  }
  return 4 * std::sqrt(square);
}

/// The divergence of the velocity at the centre, `earlier` seconds before the element had `shape`.
KOKKOS_FORCEINLINE_FUNCTION double divergence_of(const Octet& motion, Octet shape, double earlier) {
  SEDOV_UNROLL
  for (int axis = 0; axis < 3; ++axis) shape[1 << axis] -= earlier * motion[1 << axis];
  double flux = 0;
  SEDOV_UNROLL
  for (int axis = 0; axis < 3; ++axis)
    flux += dot(motion[axes_from(axis).own], central_area(shape, axes_from(axis)));
  return flux / dot(shape[xi], central_area(shape, axes_from(0)));
}

}  // namespace sedov
