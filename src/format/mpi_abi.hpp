// SPDX-License-Identifier: Apache-2.0
// The binary interfaces of the two families of MPI. quern includes no mpi.h and links no MPI: as
// with Kokkos, one build then serves every installation.
//
// Every argument of MPI's that quern passes on is an integer or a pointer, and each of those takes
// one register or one word of the stack. So a function can be called as if all were words.
#pragma once

#include <dlfcn.h>

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <optional>
#include <string_view>
#include <type_traits>

namespace quern::format {

using Word = std::uintptr_t;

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

template <typename Value>
Word word_of(Value value) {
  if constexpr (std::is_pointer_v<Value>) {
    return reinterpret_cast<Word>(value);
  } else {
    return static_cast<Word>(value);
  }
}

template <typename... Arguments>
int call_mpi(void* function, Arguments... arguments) {
  return reinterpret_cast<int (*)(decltype(word_of(arguments))...)>(function)(
      word_of(arguments)...);
}

/// Its handles are the addresses of objects in `library`.
inline MpiAbi open_mpi_abi(void* library) {
  // A program that names one of these objects has the copy that counts.
  const auto object = [library](const char* name) {
    void* global = dlsym(RTLD_DEFAULT, name);
    return word_of(global != nullptr ? global : dlsym(library, name));
  };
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
  abi.family = "MPICH";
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

/// `library` is from dlopen, and defines PMPI_Init. Returns nothing for another kind of MPI.
inline std::optional<MpiAbi> identify_mpi(void* library) {
  Dl_info origin{};
  // The standard interface of MPI 5 is a third one, though the same projects build it.
  if (dladdr(dlsym(library, "PMPI_Init"), &origin) == 0 ||
      std::strstr(origin.dli_fname, "mpi_abi") != nullptr)
    return std::nullopt;
  if (dlsym(library, "ompi_mpi_comm_world") != nullptr) return open_mpi_abi(library);
  if (dlsym(library, "MPIR_Dup_fn") != nullptr) return mpich_abi();
  return std::nullopt;
}

}  // namespace quern::format
