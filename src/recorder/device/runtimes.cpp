// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/runtimes.hpp"

#include <sched.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <string_view>
#include <utility>

#include "format/affixes.hpp"
#include "interop/libraries.hpp"
#include "recorder/loader/children.hpp"
#include "recorder/loader/redirect.hpp"
#include "recorder/vendors.hpp"

namespace quern::recorder::device {
namespace {

using format::Backend;
using interop::call_with_words;
using interop::Word;

struct Loaded {
  std::atomic<void*> get_current{nullptr};
  std::atomic<void*> set_current{nullptr};
  std::atomic<void*> synchronise{nullptr};
  std::atomic<bool> has_wrapped_front{false};
};
std::array<Loaded, vendors.size()> loaded;

/// Into `vendors` and `loaded`, if the program has loaded that back end's runtime.
std::optional<std::size_t> index_of_loaded(Backend backend) {
  for (std::size_t index = 0; index < vendors.size(); ++index) {
    if (vendors[index].backend == backend && loaded[index].synchronise != nullptr) return index;
  }
  return std::nullopt;
}

std::atomic<int> captures{0};
std::atomic<int> fences{0};

enum class Role : std::uint8_t { none, begins_capture, ends_capture, finds_function };

bool is_vendors_prefix(std::string_view prefix) {
  return !prefix.empty() && std::any_of(vendors.begin(), vendors.end(), [&](const Vendor& vendor) {
    const auto& prefixes = vendor.runtime.function_prefixes;
    return std::find(prefixes.begin(), prefixes.end(), prefix) != prefixes.end();
  });
}

// Each has several versions, whose names differ after these.
Role role_of(std::string_view name) {
  const std::string_view prefix = name.substr(0, name.find_first_of("GS"));
  if (!is_vendors_prefix(prefix)) return Role::none;
  name.remove_prefix(prefix.size());
  if (format::starts_with(name, "StreamBeginCapture")) return Role::begins_capture;
  if (format::starts_with(name, "StreamEndCapture")) return Role::ends_capture;
  return format::starts_with(name, "GetProcAddress") ? Role::finds_function : Role::none;
}

struct Wrapped {
  std::atomic<void*> original{nullptr};
  std::atomic<Role> role{Role::none};
};
constexpr std::size_t most_wrapped = 64;
std::array<Wrapped, most_wrapped> wrapped;

void* wrapper_for(void* original, Role role);

int intercept_driver(const Wrapped& function, Word a, Word b, Word c, Word d, Word e, Word f) {
  const Role role = function.role;
  if (role == Role::begins_capture) {
    ++captures;
    while (fences > 0) sched_yield();
  }
  const int result = call_with_words(function.original, a, b, c, d, e, f);
  // Vendors number these alike. After any other error, the capture goes on or had not begun.
  constexpr int was_invalidated = 901;
  constexpr int was_not_joined = 904;
  const bool has_ended = result == 0 || result == was_invalidated || result == was_not_joined;
  if (role == Role::begins_capture && result != 0) --captures;
  if (role == Role::ends_capture && has_ended && captures > 0) --captures;
  // A front library may get all its runtime's functions this way.
  if (role == Role::finds_function && result == 0 && a != 0 && b != 0) {
    void*& found = *loader::pointer_to<void*>(b);
    const Role its_role = role_of(loader::pointer_to<char>(a));
    if (its_role != Role::none && found != nullptr) found = wrapper_for(found, its_role);
  }
  return result;
}

// None of them takes more arguments than go in registers.
template <std::size_t index>
int driver_wrapper(Word a, Word b, Word c, Word d, Word e, Word f) {
  return intercept_driver(wrapped[index], a, b, c, d, e, f);
}

template <std::size_t... Index>
std::array<void*, most_wrapped> list_driver_wrappers(std::index_sequence<Index...> /*indices*/) {
  return {loader::code_of(&driver_wrapper<Index>)...};
}

void* wrapper_for(void* original, Role role) {
  const auto wrappers = list_driver_wrappers(std::make_index_sequence<most_wrapped>());
  for (std::size_t index = 0; index < most_wrapped; ++index) {
    if (wrappers[index] == original) break;
    void* held = nullptr;
    if (wrapped[index].original.compare_exchange_strong(held, original) || held == original) {
      wrapped[index].role = role;
      return wrappers[index];
    }
  }
  return original;
}

void wrap_capture_functions(const loader::Object& library) {
  loader::Redirection redirection(library);
  for (const loader::Symbol& symbol : library.symbols()) {
    const char* name = library.name_of(symbol);
    const Role role = symbol.st_shndx != SHN_UNDEF ? role_of(name) : Role::none;
    std::atomic<void*> original{nullptr};
    if (role != Role::none) redirection.add(name, wrapper_for(library.find(name), role), original);
  }
  redirection.finish();
}

}  // namespace

void attach_to_runtime(const loader::Object& library) {
  for (std::size_t index = 0; index < vendors.size(); ++index) {
    const Vendor::Runtime& runtime = vendors[index].runtime;
    if (!runtime.front_library.empty() &&
        interop::is_library(library.path(), runtime.front_library)) {
      wrap_capture_functions(library);
      loaded[index].has_wrapped_front = true;
    }
    if (!interop::is_library(library.path(), runtime.library)) continue;
    wrap_capture_functions(library);
    loaded[index].get_current = library.find(runtime.get_current);
    loaded[index].set_current = library.find(runtime.set_current);
    if (loaded[index].get_current != nullptr && loaded[index].set_current != nullptr)
      loaded[index].synchronise = library.find(runtime.synchronise);
  }
}

bool CurrentDevice::make_current() const { return call_with_words(select, handle) == 0; }

void CurrentDevice::wait() const {
  if (make_current()) call_with_words(synchronise);
}

void* find_in_runtime(Backend backend, const char* name) {
  const std::optional<std::size_t> index = index_of_loaded(backend);
  const auto library =
      index ? loader::object_at(loader::address_of(loaded[*index].synchronise.load()))
            : std::nullopt;
  return library ? library->find(name) : nullptr;
}

bool has_runtime(Backend backend) { return index_of_loaded(backend).has_value(); }

std::optional<CurrentDevice> current_device(Backend backend) {
  const std::optional<std::size_t> index = index_of_loaded(backend);
  Word handle = 0;
  if (!index || call_with_words(loaded[*index].get_current, &handle) != 0 ||
      (vendors[*index].runtime.null_handle_is_none && handle == 0))
    return std::nullopt;
  return CurrentDevice{handle, loaded[*index].set_current, loaded[*index].synchronise};
}

// Where Kokkos loaded the recorder, a static front library already has the runtime's own functions.
bool may_be_capturing() {
  for (std::size_t index = 0; index < vendors.size(); ++index) {
    if (!vendors[index].runtime.front_library.empty() && loaded[index].synchronise != nullptr &&
        !loader::is_preloaded() && !loaded[index].has_wrapped_front)
      return true;
  }
  return captures > 0;
}

NoNewCapture::NoNewCapture() { ++fences; }
NoNewCapture::~NoNewCapture() { --fences; }

}  // namespace quern::recorder::device
