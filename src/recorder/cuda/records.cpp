// SPDX-License-Identifier: Apache-2.0
#include "recorder/cuda/records.hpp"

#include "format/affixes.hpp"

namespace quern::recorder::cuda {
namespace {

using device::Activity;
using format::Kind;

template <typename Record>
Activity common_part(Kind kind, const Record& record, std::uint64_t bytes, const char* name) {
  return {kind,
          record.graphId != 0,
          record.correlationId,
          record.deviceId,
          record.streamId,
          record.start,
          record.end,
          bytes,
          name,
          {}};
}

// These are the records of CUDA 12.0. Later ones only add fields at the end.
Activity from_kernel(const CUpti_ActivityKernel9& kernel) {
  const auto count = [](std::int32_t value) { return static_cast<std::uint32_t>(value); };
  Activity activity = common_part(Kind::device_kernel, kernel, 0, kernel.name);
  activity.shape = {{count(kernel.gridX), count(kernel.gridY), count(kernel.gridZ)},
                    {count(kernel.blockX), count(kernel.blockY), count(kernel.blockZ)},
                    kernel.registersPerThread,
                    count(kernel.staticSharedMemory) + count(kernel.dynamicSharedMemory)};
  return activity;
}

const char* direction_of(const CUpti_ActivityMemcpy5& copy) {
  switch (copy.copyKind) {
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOD:
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOA:
      return copy.srcKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ? "pageable host to device"
                                                                 : "host to device";
    case CUPTI_ACTIVITY_MEMCPY_KIND_DTOH:
    case CUPTI_ACTIVITY_MEMCPY_KIND_ATOH:
      return copy.dstKind == CUPTI_ACTIVITY_MEMORY_KIND_PAGEABLE ? "device to pageable host"
                                                                 : "device to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_HTOH: return "host to host";
    case CUPTI_ACTIVITY_MEMCPY_KIND_PTOP: return "device to peer";
    default: return "device to device";
  }
}

}  // namespace

device::Submission submission_from(const CUpti_CallbackData& call) {
  const std::string_view function = call.functionName;
  const auto launch_of = [&](const auto& shape) {
    return device::Submission{call.context, call.correlationId, call.symbolName,
                              std::uint64_t{shape.gridDimX} * shape.gridDimY * shape.gridDimZ,
                              std::uint64_t{shape.blockDimX} * shape.blockDimY * shape.blockDimZ};
  };
  if (call.functionParams == nullptr) return {};
  if (function == "cuLaunchKernel" || function == "cuLaunchKernel_ptsz")
    return launch_of(*static_cast<const cuLaunchKernel_params*>(call.functionParams));
  if (!format::starts_with(function, "cuLaunchKernelEx")) return {};
  const auto* config = static_cast<const cuLaunchKernelEx_params*>(call.functionParams)->config;
  return config != nullptr ? launch_of(*config) : device::Submission{};
}

std::optional<Activity> activity_from(const CUpti_Activity& record) {
  switch (record.kind) {
    case CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL:
      return from_kernel(reinterpret_cast<const CUpti_ActivityKernel9&>(record));
    case CUPTI_ACTIVITY_KIND_MEMCPY: {
      const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpy5&>(record);
      return common_part(Kind::device_copy, copy, copy.bytes, direction_of(copy));
    }
    case CUPTI_ACTIVITY_KIND_MEMCPY2: {
      const auto& copy = reinterpret_cast<const CUpti_ActivityMemcpyPtoP4&>(record);
      return common_part(Kind::device_copy, copy, copy.bytes, "device to peer");
    }
    case CUPTI_ACTIVITY_KIND_MEMSET: {
      const auto& fill = reinterpret_cast<const CUpti_ActivityMemset4&>(record);
      return common_part(Kind::device_fill, fill, fill.bytes, "memset");
    }
    default: return std::nullopt;
  }
}

}  // namespace quern::recorder::cuda
