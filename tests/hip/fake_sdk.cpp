// SPDX-License-Identifier: Apache-2.0
// Stands in for rocprofiler-sdk, in the major version SDK_MAJOR. It has the real one's hazards: it
// aborts if a listed tool is missing, ignores a last entry that no colon follows, takes no services
// once it has started, and shuts down in a handler at exit. It also aborts if it is called after
// that.
//
// FAKE_SDK_VERSION sets the version that it tells, as 100 times the major and then the minor.
#include <dlfcn.h>

#include <algorithm>
#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include "hooks.hpp"

namespace {

using namespace stand_in;

// In no order that the module could guess.
constexpr std::array functions{"hipGetDevice",      "hipMemsetD8Async",
                               "hipFree",           "hipLaunchKernel",
                               "hipMemcpyAsync",    "hipDeviceSynchronize",
                               "hipMalloc",         "hipStreamSynchronize",
                               "hipMemsetAsync",    "hipModuleLaunchKernel",
                               "hipMemcpyHtoD",     "hipGraphLaunch",
                               "hipMemcpyToSymbol", "hipMemcpyToSymbolAsync",
                               "hipMallocAsync",    "hipFreeAsync",
                               "hipHostMalloc",     "hipHostFree",
                               "hipMallocManaged",  "hipMemset"};
constexpr sdk::Status is_locked = 10;

struct Service {
  sdk::Context context;
  sdk::Domain domain;
  std::vector<sdk::Operation> operations;
  void (*callback)(sdk::Event<SDK_MAJOR>, std::uint64_t*, void*);
  void* data;
};

struct State {
  std::vector<sdk::Client> clients;
  std::vector<Service> services;
  std::array<std::atomic<bool>, 8> is_active{};
  sdk::Context contexts = 0;
  bool is_starting = false;
  std::atomic<bool> has_ended{false};
};
State& state = *new State;

[[noreturn]] void fail(const std::string& reason) {
  std::fprintf(stderr, "rocprofiler-sdk: %s\n", reason.c_str());
  std::abort();
}

void shut_down() {
  if (state.has_ended.exchange(true)) return;
  for (std::atomic<bool>& each : state.is_active) each = false;
  for (const sdk::Client& client : state.clients) client.finalise(client.data);
}

void add_client(void* library) {
  using Configure = sdk::Client* (*)(std::uint32_t, const char*, std::uint32_t, void*);
  static std::vector<void*> seen;
  void* configure = dlsym(library, "rocprofiler_configure");
  if (configure == nullptr || std::count(seen.begin(), seen.end(), configure) != 0) return;
  const auto turn = static_cast<std::uint32_t>(seen.size());
  seen.push_back(configure);
  if (const sdk::Client* client = reinterpret_cast<Configure>(configure)(0, "", turn, nullptr))
    state.clients.push_back(*client);
}

void start() {
  std::atexit(shut_down);
  const char* listed = std::getenv("ROCP_TOOL_LIBRARIES");
  std::string rest = listed != nullptr ? listed : "";
  if (rest.find(':') == std::string::npos) rest += ':';
  for (std::size_t end = 0; (end = rest.find(':')) != std::string::npos; rest.erase(0, end + 1)) {
    if (end == 0) continue;
    void* library = dlopen(rest.substr(0, end).c_str(), RTLD_LAZY);
    if (library == nullptr) fail("cannot load " + rest.substr(0, end));
    add_client(library);
  }
  add_client(RTLD_DEFAULT);
  state.is_starting = std::getenv("FAKE_SDK_REFUSES") == nullptr;
  for (const sdk::Client& client : state.clients) client.initialise(nullptr, client.data);
  state.is_starting = false;
}

void tell(Event& event, sdk::Operation operation, sdk::Phase phase, const void* payload) {
  for (const Service& service : state.services) {
    const std::vector<sdk::Operation>& wanted = service.operations;
    if (service.domain != event.domain || state.has_ended ||
        (!wanted.empty() && std::count(wanted.begin(), wanted.end(), operation) == 0))
      continue;
    if (phase == sdk::Phase::enter) event.is_traced = state.is_active.at(service.context);
    if (event.is_traced)
      service.callback(
          {service.context, 0, {event.correlation}, event.domain, operation, phase, payload},
          &event.word, service.data);
  }
}

sdk::Operation number_of(const char* function) {
  const auto is_it = [function](const char* each) { return std::strcmp(each, function) == 0; };
  return static_cast<sdk::Operation>(std::find_if(functions.begin(), functions.end(), is_it) -
                                     functions.begin());
}

sdk::Status activate(sdk::Context context, bool is_active) {
  if (state.has_ended) fail("it was called after its end");
  state.is_active.at(context) = is_active;
  return 0;
}

}  // namespace

extern "C" {

int rocprofiler_set_api_table(const char* /*name*/, std::uint64_t /*version*/,
                              std::uint64_t /*instance*/, void** tables, std::uint64_t /*count*/) {
  start();
  *static_cast<Hooks*>(*tables) = {tell, number_of, shut_down};
  return 0;
}

int rocprofiler_get_version(std::uint32_t* major, std::uint32_t* minor, std::uint32_t* patch) {
  const char* chosen = std::getenv("FAKE_SDK_VERSION");
  const auto version = static_cast<std::uint32_t>(chosen != nullptr ? std::stoi(chosen)
                                                  : SDK_MAJOR == 0  ? 5
                                                                    : 100);
  *major = version / 100;
  *minor = version % 100;
  *patch = 0;
  return 0;
}

const char* rocprofiler_get_status_string(int /*status*/) { return "configuration is locked"; }

int rocprofiler_create_context(sdk::Context* context) {
  *context = ++state.contexts;
  return state.is_starting ? 0 : is_locked;
}

int rocprofiler_start_context(sdk::Context context) { return activate(context, true); }
int rocprofiler_stop_context(sdk::Context context) { return activate(context, false); }

int rocprofiler_configure_callback_tracing_service(sdk::Context context, sdk::Domain domain,
                                                   const sdk::Operation* operations,
                                                   std::size_t count,
                                                   decltype(Service::callback) callback,
                                                   void* data) {
  if (!state.is_starting) return is_locked;
  state.services.push_back({context, domain, {operations, operations + count}, callback, data});
  return 0;
}

int rocprofiler_iterate_callback_tracing_kind_operations(
    sdk::Domain domain, int (*visit)(sdk::Domain, sdk::Operation, void*), void* data) {
  for (const char* function : functions) visit(domain, number_of(function), data);
  return 0;
}

int rocprofiler_query_callback_tracing_kind_operation_name(sdk::Domain /*domain*/,
                                                           sdk::Operation operation,
                                                           const char** name,
                                                           std::uint64_t* /*length*/) {
  *name = functions.at(static_cast<std::size_t>(operation));
  return 0;
}

// A processor, and the two halves of an MI250X.
int rocprofiler_query_available_agents(int version,
                                       int (*take)(int, const sdk::Agent**, std::size_t, void*),
                                       std::size_t /*bytes*/, void* data) {
  static std::array<sdk::Agent, 1 + gpu_count> agents{};
  std::vector<const sdk::Agent*> all;
  for (sdk::Agent& agent : agents) {
    const int gpu = static_cast<int>(all.size()) - 1;
    agent.id = agent.number_in_driver = gpu < 0 ? host_agent : agent_of(gpu);
    agent.type = gpu < 0 ? 1 : sdk::agent_is_gpu;
    agent.shared_kib = agent.wave_threads = 64;
    agent.compute_units = 110;
    agent.waves_in_a_unit = 32;
    agent.architecture = 90010;
    agent.architecture_name = "gfx90a";
    agent.product_name = gpu == 0 ? "Stand-in MI250X" : "";
    all.push_back(&agent);
  }
  return take(version, all.data(), all.size(), data);
}

}  // extern "C"
