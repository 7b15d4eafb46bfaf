// SPDX-License-Identifier: Apache-2.0
// The HIP module's ways in, in the order of their use: the recorder offers it as a client when HIP
// starts, the SDK configures it, and the recorder starts it when Kokkos does.
#include <dlfcn.h>

#include <stdexcept>

#include "recorder/export.hpp"
#include "recorder/hip/tracer.hpp"

namespace quern::recorder::hip {
namespace {

// Never destroyed, since the SDK's handler at exit may run after this library's destructors.
struct Registration {
  std::recursive_mutex mutex;  // loading the SDK may make it ask for its clients
  bool was_asked = false;
  std::string failure;
  std::optional<Library> library;
  std::string clients;
  Tracer* tracer = nullptr;
  std::string devices;
};

Registration& registration() {
  static Registration& the_one = *new Registration;
  return the_one;
}

// The SDK ignores a last entry that no colon follows, unless it is the only one. The user's clients
// keep their fate and their turn, since some serve only if they come first.
std::string clients_with(const std::string& own, const std::string& users) {
  const std::size_t last_colon = users.rfind(':');
  if (last_colon == std::string::npos) return users + (users.empty() ? "" : ":") + own + ":";
  return users.substr(0, last_colon + 1) + own + ":" + users.substr(last_colon + 1);
}

void register_with(const Runtime& runtime, const char* users_list) {
  Registration& state = registration();
  // Such a client would lose its first turn to this one. RTLD_DEFAULT would find this one too.
  if (const std::string rival = file_of(dlsym(dlopen(nullptr, RTLD_LAZY), "rocprofiler_configure"));
      !rival.empty())
    throw std::runtime_error(
        rival + " is a tool of rocprofiler-sdk too; under rocprofv3, use --forward=roctx");
  const std::string own = file_of(reinterpret_cast<const void*>(&registration));
  if (own.find(':') != std::string::npos)
    throw std::runtime_error("rocprofiler-sdk cannot load " + own + ", whose path has a colon");
  state.library = load_library(runtime);
  state.clients = clients_with(own, users_list != nullptr ? users_list : "");
}

int initialise(void* /*finalise_early*/, void* /*data*/) {
  Registration& state = registration();
  const std::lock_guard lock(state.mutex);
  try {
    if (state.library) state.tracer = new Tracer(*state.library);
  } catch (const std::exception& failure) {
    state.failure = failure.what();
  }
  return 0;
}

void finalise(void* /*data*/) {
  if (Tracer* tracer = registration().tracer) tracer->note_end_of_sdk();
}

std::string why_unregistered(const Registration& state) {
  if (!state.failure.empty()) return state.failure;
  if (state.library) return state.library->description + " was loaded, but HIP did not start it";
  const std::optional<Runtime> runtime = find_runtime();
  if (!runtime) return "the program's HIP is not libamdhip64.so.6 or libamdhip64.so.7";
  if (runtime->register_path.empty())
    return "this HIP was built without rocprofiler-register, so no tool gets its records; AMD's "
           "own builds have it";
  return "HIP started without looking for quern; use quern run, and leave "
         "ROCPROFILER_REGISTER_ENABLED unset";
}

const Gpu& gpu_of(std::uint32_t device) {
  static const Gpu& unknown = *new Gpu;
  const std::vector<Gpu>& gpus = registration().tracer->gpus();
  return device < gpus.size() ? gpus[device] : unknown;
}

}  // namespace

QUERN_EXPORT const char* quern_offer_client(const char* users_list) {
  Registration& state = registration();
  const std::lock_guard lock(state.mutex);
  try {
    // HSA asks too, and an MPI may start that before HIP is loaded.
    const std::optional<Runtime> runtime = state.was_asked ? std::nullopt : find_runtime();
    if (runtime) {
      state.was_asked = true;
      register_with(*runtime, users_list);
    }
  } catch (const std::exception& failure) {
    state.failure = failure.what();
  }
  return state.clients.empty() ? nullptr : state.clients.c_str();
}

QUERN_EXPORT sdk::Client* rocprofiler_configure(std::uint32_t /*version*/, const char* /*its_text*/,
                                                std::uint32_t /*turn*/, void* /*id*/) {
  static sdk::Client client{sizeof client, initialise, finalise, nullptr};
  return &client;
}

QUERN_EXPORT const char* quern_start_tracing(const device::Core& core, device::Module& module) {
  Registration& state = registration();
  const std::lock_guard lock(state.mutex);
  try {
    if (state.tracer == nullptr || !state.library)
      throw std::runtime_error(why_unregistered(state));
    for (const Gpu& gpu : state.tracer->gpus())
      state.devices.append(state.devices.empty() ? 0 : 1, '\0').append(gpu.id);
    state.tracer->start(core);
  } catch (const std::exception& failure) {
    return (state.failure = failure.what()).c_str();
  }
  module = {state.library->description.c_str(),
            state.devices,
            [](bool is_last) { return registration().tracer->flush(is_last); },
            [](std::uint32_t device) { return gpu_of(device).name.c_str(); },
            [] { registration().tracer->stop(); },
            nullptr,
            nullptr,
            [](std::uint32_t device) { return gpu_of(device).limits; },
            {}};
  return nullptr;
}

}  // namespace quern::recorder::hip
