// SPDX-License-Identifier: Apache-2.0
// The binary interfaces of the two families of MPI. quern includes no mpi.h and links no MPI: as
// with Kokkos, one build then serves every installation.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>

#include "interop/words.hpp"

namespace quern::interop {

inline constexpr std::string_view mpich_family = "MPICH";

struct MpiAbi {
  std::string_view family;
  std::size_t handle_bytes;
  std::size_t status_bytes;
  std::size_t source_in_status;  ///< an offset in bytes; the tag follows it
  Word status_ignore;
  Word in_place;
  int any_source;
  Word world;
  Word null_communicator;
  Word byte_type;
  Word null_type;

  [[nodiscard]] bool is_mpich() const { return source_in_status != 0; }

  /// A narrow handle leaves the rest of its word undefined.
  [[nodiscard]] Word handle(Word argument) const {
    return handle_bytes == sizeof(Word) ? argument : static_cast<std::uint32_t>(argument);
  }

  [[nodiscard]] Word handle_at(const void* array, std::size_t index = 0) const {
    return handle_bytes == sizeof(Word) ? static_cast<const Word*>(array)[index]
                                        : static_cast<const std::uint32_t*>(array)[index];
  }
};

/// Room for either family's MPI_Status.
struct MpiStatus {
  std::array<Word, 3> words;
};

/// Its handles are the addresses of objects, which `find` gives by name.
template <typename Find>
MpiAbi open_mpi_abi(Find find) {
  const auto object = [&](const char* name) { return word_of(find(name)); };
  MpiAbi abi{};
  abi.family = "Open MPI";
  abi.handle_bytes = sizeof(Word);
  abi.status_bytes = 24;
  abi.source_in_status = 0;
  abi.status_ignore = 0;
  abi.in_place = 1;
  abi.any_source = -1;
  abi.world = object("ompi_mpi_comm_world");
  abi.null_communicator = object("ompi_mpi_comm_null");
  abi.byte_type = object("ompi_mpi_byte");
  abi.null_type = object("ompi_mpi_datatype_null");
  return abi;
}

inline MpiAbi mpich_abi() {
  MpiAbi abi{};
  abi.family = mpich_family;
  abi.handle_bytes = 4;
  abi.status_bytes = 20;
  abi.source_in_status = 8;
  abi.status_ignore = 1;
  abi.in_place = ~Word{0};
  abi.any_source = -2;
  abi.world = 0x44000000;
  abi.null_communicator = 0x04000000;
  abi.byte_type = 0x4C00010D;
  abi.null_type = 0x0C000000;
  return abi;
}

/// `path` is the library that defines PMPI_Init. `find` gives the address of one of its symbols, or
/// of the program's copy of it, or null. Returns nothing for another kind of MPI.
template <typename Find>
std::optional<MpiAbi> identify_mpi(std::string_view path, Find find) {
  // The standard interface of MPI 5 is a third one, though the same projects build it.
  if (path.find("mpi_abi") != std::string_view::npos) return std::nullopt;
  if (find("ompi_mpi_comm_world") != nullptr) return open_mpi_abi(find);
  if (find("MPIR_Dup_fn") != nullptr) return mpich_abi();
  return std::nullopt;
}

}  // namespace quern::interop
