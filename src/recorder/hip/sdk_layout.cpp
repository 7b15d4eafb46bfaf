// SPDX-License-Identifier: Apache-2.0
// Holds sdk.hpp against AMD's headers. It is part of the module wherever those are installed, and
// has no code.
#include <rocprofiler-sdk/registration.h>
#include <rocprofiler-sdk/rocprofiler.h>

#include <type_traits>
#include <utility>

#include "recorder/hip/sdk.hpp"

// The module refuses a later version when it runs.
#if ROCPROFILER_VERSION_MAJOR <= 1

namespace quern::recorder::hip::sdk {
namespace {

#define QUERN_SAME_FIELD(Ours, ours, Theirs, theirs)                \
  static_assert(offsetof(Ours, ours) == offsetof(Theirs, theirs) && \
                sizeof(Ours::ours) == sizeof(std::declval<Theirs>().theirs))

using OurEvent = Event<ROCPROFILER_VERSION_MAJOR>;
using TheirEvent = rocprofiler_callback_tracing_record_t;
static_assert(sizeof(OurEvent) == sizeof(TheirEvent));
static_assert(offsetof(rocprofiler_correlation_id_t, internal) == 0);
QUERN_SAME_FIELD(OurEvent, correlation, TheirEvent, correlation_id);
QUERN_SAME_FIELD(OurEvent, domain, TheirEvent, kind);
QUERN_SAME_FIELD(OurEvent, operation, TheirEvent, operation);
QUERN_SAME_FIELD(OurEvent, phase, TheirEvent, phase);
QUERN_SAME_FIELD(OurEvent, payload, TheirEvent, payload);

using TheirKernel = rocprofiler_callback_tracing_code_object_kernel_symbol_register_data_t;
QUERN_SAME_FIELD(Kernel, id, TheirKernel, kernel_id);
QUERN_SAME_FIELD(Kernel, name, TheirKernel, kernel_name);
QUERN_SAME_FIELD(Kernel, vector_registers, TheirKernel, arch_vgpr_count);
QUERN_SAME_FIELD(Kernel, accumulators, TheirKernel, accum_vgpr_count);

using TheirDispatch = rocprofiler_callback_tracing_kernel_dispatch_data_t;
QUERN_SAME_FIELD(Dispatch, start, TheirDispatch, start_timestamp);
QUERN_SAME_FIELD(Dispatch, end, TheirDispatch, end_timestamp);
QUERN_SAME_FIELD(Dispatch, agent, TheirDispatch, dispatch_info.agent_id);
QUERN_SAME_FIELD(Dispatch, queue, TheirDispatch, dispatch_info.queue_id);
QUERN_SAME_FIELD(Dispatch, kernel, TheirDispatch, dispatch_info.kernel_id);
QUERN_SAME_FIELD(Dispatch, id, TheirDispatch, dispatch_info.dispatch_id);
QUERN_SAME_FIELD(Dispatch, shared_bytes, TheirDispatch, dispatch_info.group_segment_size);
QUERN_SAME_FIELD(Dispatch, block, TheirDispatch, dispatch_info.workgroup_size);
QUERN_SAME_FIELD(Dispatch, threads, TheirDispatch, dispatch_info.grid_size);

using TheirCopy = rocprofiler_callback_tracing_memory_copy_data_t;
QUERN_SAME_FIELD(Copy, start, TheirCopy, start_timestamp);
QUERN_SAME_FIELD(Copy, end, TheirCopy, end_timestamp);
QUERN_SAME_FIELD(Copy, to_agent, TheirCopy, dst_agent_id);
QUERN_SAME_FIELD(Copy, from_agent, TheirCopy, src_agent_id);
QUERN_SAME_FIELD(Copy, bytes, TheirCopy, bytes);

using TheirAgent = rocprofiler_agent_v0_t;
static_assert(sizeof(Agent) <= sizeof(TheirAgent));
QUERN_SAME_FIELD(Agent, id, TheirAgent, id);
QUERN_SAME_FIELD(Agent, type, TheirAgent, type);
QUERN_SAME_FIELD(Agent, shared_kib, TheirAgent, lds_size_in_kb);
QUERN_SAME_FIELD(Agent, wave_threads, TheirAgent, wave_front_size);
QUERN_SAME_FIELD(Agent, compute_units, TheirAgent, cu_count);
QUERN_SAME_FIELD(Agent, architecture, TheirAgent, gfx_target_version);
QUERN_SAME_FIELD(Agent, waves_in_a_unit, TheirAgent, max_waves_per_cu);
QUERN_SAME_FIELD(Agent, number_in_driver, TheirAgent, gpu_id);
QUERN_SAME_FIELD(Agent, architecture_name, TheirAgent, name);
QUERN_SAME_FIELD(Agent, product_name, TheirAgent, product_name);

using TheirClient = rocprofiler_tool_configure_result_t;
static_assert(sizeof(Client) == sizeof(TheirClient));
QUERN_SAME_FIELD(Client, initialise, TheirClient, initialize);
QUERN_SAME_FIELD(Client, finalise, TheirClient, finalize);

#define QUERN_HAS_BYTES_THIRD(function, bytes)                                                \
  static_assert(offsetof(rocprofiler_callback_tracing_hip_api_data_t, args.function.bytes) == \
                offsetof(Call, arguments) + 2 * sizeof(std::uint64_t))
QUERN_HAS_BYTES_THIRD(hipMemcpy, sizeBytes);
QUERN_HAS_BYTES_THIRD(hipMemcpyAsync, sizeBytes);
QUERN_HAS_BYTES_THIRD(hipMemcpyWithStream, sizeBytes);
QUERN_HAS_BYTES_THIRD(hipMemcpyToSymbol, sizeBytes);
QUERN_HAS_BYTES_THIRD(hipMemcpyToSymbolAsync, sizeBytes);
QUERN_HAS_BYTES_THIRD(hipMemcpyFromSymbol, sizeBytes);
QUERN_HAS_BYTES_THIRD(hipMemcpyFromSymbolAsync, sizeBytes);
QUERN_HAS_BYTES_THIRD(hipMemset, sizeBytes);
QUERN_HAS_BYTES_THIRD(hipMemsetAsync, sizeBytes);
QUERN_HAS_BYTES_THIRD(hipMemsetD8, count);
QUERN_HAS_BYTES_THIRD(hipMemsetD8Async, count);

template <typename Ours, typename Theirs>
constexpr bool are_equal(Ours ours, Theirs theirs) {
  return sizeof ours == sizeof theirs && static_cast<long>(ours) == static_cast<long>(theirs);
}
static_assert(are_equal(Status{0}, ROCPROFILER_STATUS_SUCCESS));
static_assert(are_equal(Domain::hip_calls, ROCPROFILER_CALLBACK_TRACING_HIP_RUNTIME_API));
static_assert(are_equal(Domain::code_objects, ROCPROFILER_CALLBACK_TRACING_CODE_OBJECT));
static_assert(are_equal(Domain::dispatches, ROCPROFILER_CALLBACK_TRACING_KERNEL_DISPATCH));
static_assert(are_equal(Domain::copies, ROCPROFILER_CALLBACK_TRACING_MEMORY_COPY));
static_assert(are_equal(Phase::enter, ROCPROFILER_CALLBACK_PHASE_ENTER));
static_assert(are_equal(Phase::enter, ROCPROFILER_CALLBACK_PHASE_LOAD));
static_assert(are_equal(Phase::exit, ROCPROFILER_CALLBACK_PHASE_EXIT));
static_assert(are_equal(kernel_is_loaded, ROCPROFILER_CODE_OBJECT_DEVICE_KERNEL_SYMBOL_REGISTER));
static_assert(are_equal(dispatch_is_queued, ROCPROFILER_KERNEL_DISPATCH_ENQUEUE));
static_assert(are_equal(dispatch_has_ended, ROCPROFILER_KERNEL_DISPATCH_COMPLETE));
static_assert(are_equal(copy_to_device, ROCPROFILER_MEMORY_COPY_HOST_TO_DEVICE));
static_assert(are_equal(copy_to_host, ROCPROFILER_MEMORY_COPY_DEVICE_TO_HOST));
static_assert(are_equal(agent_version, ROCPROFILER_AGENT_INFO_VERSION_0));
static_assert(are_equal(agent_is_gpu, ROCPROFILER_AGENT_TYPE_GPU));

// Every argument is an integer, a pointer or a struct of one integer, so its size is all that
// counts.
template <typename Result, typename... Arguments>
auto sizes_of(Result (*)(Arguments...))
    -> std::index_sequence<sizeof(Result), sizeof(Arguments)...>;

#define QUERN_SAME_FUNCTION(name)                                   \
  static_assert(std::is_same_v<decltype(sizes_of(Functions::name)), \
                               decltype(sizes_of(&rocprofiler_##name))>)
QUERN_SAME_FUNCTION(get_version);
QUERN_SAME_FUNCTION(get_status_string);
QUERN_SAME_FUNCTION(create_context);
QUERN_SAME_FUNCTION(start_context);
QUERN_SAME_FUNCTION(stop_context);
QUERN_SAME_FUNCTION(configure_callback_tracing_service);
QUERN_SAME_FUNCTION(iterate_callback_tracing_kind_operations);
QUERN_SAME_FUNCTION(query_callback_tracing_kind_operation_name);
QUERN_SAME_FUNCTION(query_available_agents);

}  // namespace
}  // namespace quern::recorder::hip::sdk

#endif
