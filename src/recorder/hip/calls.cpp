// SPDX-License-Identifier: Apache-2.0
#include "recorder/hip/calls.hpp"

#include <algorithm>
#include <initializer_list>
#include <string_view>

#include "format/affixes.hpp"

namespace quern::recorder::hip {
namespace {

using Names = std::initializer_list<std::string_view>;

TimedCall describe(const char* name) {
  const auto begins_with = [name](Names prefixes) {
    return std::any_of(prefixes.begin(), prefixes.end(), [name](std::string_view prefix) {
      return format::starts_with(name, prefix);
    });
  };
  const auto is_one_of = [name](Names names) {
    return std::count(names.begin(), names.end(), name) != 0;
  };
  TimedCall call;
  call.launches_graph = begins_with({"hipGraphLaunch"});
  call.launches = call.launches_graph ||
                  begins_with({"hipLaunch", "hipModuleLaunch", "hipExtLaunch", "hipExtModuleLaunch",
                               "hipHccModuleLaunch", "hipMemcpy", "hipDrvMemcpy", "hipMemset"});
  call.has_bytes =
      is_one_of({"hipMemcpy", "hipMemcpyAsync", "hipMemcpyWithStream", "hipMemcpyToSymbol",
                 "hipMemcpyToSymbolAsync", "hipMemcpyFromSymbol", "hipMemcpyFromSymbolAsync",
                 "hipMemset", "hipMemsetAsync", "hipMemsetD8", "hipMemsetD8Async"});
  call.waits_for_device = is_one_of({"hipDeviceSynchronize"});
  const bool is_slow = begins_with({"hipStreamSynchronize",
                                    "hipEventSynchronize",
                                    "hipEventRecord",
                                    "hipStreamWaitEvent",
                                    "hipStreamCreate",
                                    "hipStreamDestroy",
                                    "hipMalloc",
                                    "hipExtMalloc",
                                    "hipFree",
                                    "hipHostMalloc",
                                    "hipHostAlloc",
                                    "hipHostFree",
                                    "hipHostRegister",
                                    "hipHostUnregister",
                                    "hipMemPrefetch",
                                    "hipMemAdvise",
                                    "hipMemCreate",
                                    "hipMemMap",
                                    "hipModuleLoad",
                                    "hipGraphInstantiate",
                                    "hipGraphExecUpdate"});
  if (call.launches || call.waits_for_device || is_slow) call.name = name;
  return call;
}

}  // namespace

std::vector<TimedCall> list_calls(const Library& library) {
  sdk::Operation count = 0;
  const auto visit = [](sdk::Domain /*domain*/, sdk::Operation operation, void* so_far) {
    auto& most = *static_cast<sdk::Operation*>(so_far);
    most = std::max(most, operation + 1);
    return 0;
  };
  library.check(
      library.iterate_callback_tracing_kind_operations(sdk::Domain::hip_calls, visit, &count),
      "list HIP's functions");
  std::vector<TimedCall> calls;
  for (sdk::Operation operation = 0; operation < count; ++operation) {
    const char* name = nullptr;
    library.query_callback_tracing_kind_operation_name(sdk::Domain::hip_calls, operation, &name,
                                                       nullptr);
    calls.push_back(name != nullptr ? describe(name) : TimedCall{});
  }
  return calls;
}

}  // namespace quern::recorder::hip
