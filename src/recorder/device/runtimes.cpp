// SPDX-License-Identifier: Apache-2.0
#include "recorder/device/runtimes.hpp"

#include <sched.h>

#include <array>
#include <atomic>
#include <string_view>
#include <utility>

#include "format/affixes.hpp"
#include "format/code.hpp"
#include "recorder/loader/children.hpp"
#include "recorder/loader/redirect.hpp"

namespace quern::recorder::device {
namespace {

using format::Backend;
using format::call_with_words;
using format::Word;

struct Runtime {
  Backend backend;
  std::string_view library;
  const char* get_current;
  const char* set_current;
  const char* synchronise;
};

constexpr std::array<Runtime, 2> runtimes{{
    {Backend::cuda, "libcuda", "cuCtxGetCurrent", "cuCtxSetCurrent", "cuCtxSynchronize"},
    {Backend::hip, "libamdhip64", "hipGetDevice", "hipSetDevice", "hipDeviceSynchronize"},
}};

struct Loaded {
  std::atomic<void*> get_current{nullptr};
  std::atomic<void*> set_current{nullptr};
  std::atomic<void*> synchronise{nullptr};
};
std::array<Loaded, runtimes.size()> loaded;

Loaded* loaded_for(Backend backend) {
  for (std::size_t index = 0; index < runtimes.size(); ++index) {
    if (runtimes[index].backend == backend && loaded[index].synchronise != nullptr)
      return &loaded[index];
  }
  return nullptr;
}

std::atomic<int> captures{0};
std::atomic<int> fences{0};
std::atomic<bool> has_wrapped_cuda_runtime{false};

enum class Role : std::uint8_t { none, begins_capture, ends_capture, finds_function };

// Each has several versions, whose names differ after these.
Role role_of(std::string_view name) {
  const std::string_view prefix = name.substr(0, name.find_first_of("GS"));
  if (prefix != "cu" && prefix != "cuda" && prefix != "hip") return Role::none;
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
  // Both vendors' numbers. After any other error, the capture goes on or had not begun.
  constexpr int was_invalidated = 901;
  constexpr int was_not_joined = 904;
  const bool has_ended = result == 0 || result == was_invalidated || result == was_not_joined;
  if (role == Role::begins_capture && result != 0) --captures;
  if (role == Role::ends_capture && has_ended && captures > 0) --captures;
  // The CUDA runtime gets all the driver's functions this way.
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
  if (format::is_library(library.path(), "libcudart")) {
    wrap_capture_functions(library);
    has_wrapped_cuda_runtime = true;
  }
  for (std::size_t index = 0; index < runtimes.size(); ++index) {
    if (!format::is_library(library.path(), runtimes[index].library)) continue;
    wrap_capture_functions(library);
    loaded[index].get_current = library.find(runtimes[index].get_current);
    loaded[index].set_current = library.find(runtimes[index].set_current);
    if (loaded[index].get_current != nullptr && loaded[index].set_current != nullptr)
      loaded[index].synchronise = library.find(runtimes[index].synchronise);
  }
}

void CurrentDevice::wait() const {
  if (call_with_words(select, handle) == 0) call_with_words(synchronise);
}

bool has_runtime(Backend backend) { return loaded_for(backend) != nullptr; }

std::optional<CurrentDevice> current_device(Backend backend) {
  const Loaded* runtime = loaded_for(backend);
  Word handle = 0;  // a context for CUDA, and a number in its lower half for HIP
  if (runtime == nullptr || call_with_words(runtime->get_current, &handle) != 0 ||
      (backend == Backend::cuda && handle == 0))
    return std::nullopt;
  return CurrentDevice{handle, runtime->set_current, runtime->synchronise};
}

// Where Kokkos loaded the recorder, a static CUDA runtime already has the driver's own functions.
bool may_be_capturing() {
  return captures > 0 ||
         (has_runtime(Backend::cuda) && !loader::is_preloaded() && !has_wrapped_cuda_runtime);
}

NoNewCapture::NoNewCapture() { ++fences; }
NoNewCapture::~NoNewCapture() { --fences; }

}  // namespace quern::recorder::device
