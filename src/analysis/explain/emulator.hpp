// SPDX-License-Identifier: Apache-2.0
// Runs a route from a sample's registers, to see how its addresses move.
//
// The program's memory is not known. A load therefore gives an arbitrary number that depends only
// on its address, and the emulator computes with that as with any other. What a loop does not
// change then cancels out between its trips, and leaves the true step of an address.
#pragma once

#include <array>
#include <vector>

#include "analysis/explain/control_flow.hpp"

namespace quern::analysis::explain {

/// The sum of two parts, modulo 2^64.
struct Number {
  std::uint64_t known = 0;
  std::uint64_t unknown = 0;
  bool is_from_data = false;  ///< it depends on a load whose address changes from trip to trip

  [[nodiscard]] bool is_known() const { return unknown == 0; }
  bool operator==(const Number& other) const {
    return known == other.known && unknown == other.unknown;
  }
  Number operator+(const Number& other) const {
    return {known + other.known, unknown + other.unknown, is_from_data || other.is_from_data};
  }
  Number operator-(const Number& other) const {
    return {known - other.known, unknown - other.unknown, is_from_data || other.is_from_data};
  }
};

/// For each instruction of a route, in one trip along it.
struct Trip {
  std::vector<Number> addresses;
  std::vector<Number> differences;  ///< between the two sides of a comparison or a subtraction
};

/// The first starts from the sample. The others start as the one before them ended.
using Trips = std::array<Trip, 4>;

Trips emulate_loop(const Route& route, const format::Registers& sampled);

/// Calls a function as Kokkos calls a kernel's body: with an index that grows by one.
Trips emulate_calls(const Route& route);

/// From the registers alone. A vector's index counts as unknown.
Number address_of(const Memory& memory, const format::Registers& sampled);

}  // namespace quern::analysis::explain
