// SPDX-License-Identifier: Apache-2.0
// What the recorder's core must know of a GPU's vendor before any module is loaded. Each vendor has
// one such table in its own folder, and recorder/vendors.hpp lists them.
#pragma once

#include <array>
#include <string_view>

#include "format/device.hpp"

namespace quern::recorder::device {

struct Vendor {
  /// The library through which a fence waits for a device.
  struct Runtime {
    std::string_view library;
    const char* get_current;  ///< writes a handle of at most one word
    const char* set_current;
    const char* synchronise;
    bool null_handle_is_none;
    /// A library that programs call in its place, and may link statically. Empty if there is none.
    std::string_view front_library;
    std::array<std::string_view, 2> function_prefixes;  ///< of both, as before "StreamEndCapture"
  };

  /// The runtime's functions with which self_check.hpp makes work of its own.
  struct Fills {
    const char* allocate;
    const char* free;
    const char* create_stream;
    const char* destroy_stream;
    const char* fill;
    const char* wait_for_stream;
  };

  struct Tracer {
    std::string_view name;
    std::string_view module_file;  ///< see module.hpp
    bool is_default;               ///< or else it needs --gpu=trace

    /// If it serves only one client: the functions with which a client begins.
    std::array<const char*, 12> claims;

    /// If it loads its clients itself: the variable that lists them, and the stem of the names of
    /// the libraries that read it.
    const char* clients_variable;
    std::string_view readers;
  };

  /// The annotations to which --forward passes labels.
  struct Ranges {
    std::string_view name;
    std::array<const char*, 4> libraries;  ///< in order of choice; none if the module has them
    const char* push;
    const char* pop;
    const char* mark;
    std::string_view if_missing;
  };

  format::Backend backend;
  Runtime runtime;
  Fills fills;
  Tracer tracer;
  Ranges ranges;
};

}  // namespace quern::recorder::device
