// SPDX-License-Identifier: Apache-2.0
#include <hipfft/hipfft.h>

#include <memory>
#include <stdexcept>

#include "plan.hpp"

namespace fft {
namespace {

void check(hipfftResult result, const char* call) {
  if (result != HIPFFT_SUCCESS)
    throw std::runtime_error(std::string(call) + " failed with hipfftResult " +
                             std::to_string(result));
}

using Handle = std::shared_ptr<std::remove_pointer_t<hipfftHandle>>;

Handle make_handle(Problem problem, hipfftType type) {
  hipfftHandle made = nullptr;
  check(hipfftPlanMany(&made, static_cast<int>(problem.extents.size()), problem.extents.data(),
                       nullptr, 1, 0, nullptr, 1, 0, type, 1),
        "hipfftPlanMany");
  Handle handle(made, hipfftDestroy);
  check(hipfftSetStream(made, static_cast<hipStream_t>(problem.stream)), "hipfftSetStream");
  return handle;
}

// Each type of transform has a function of its own. Only the complex ones take a sign.
template <typename In, typename Out, typename... Sign>
Plan plan_with(const Problem& problem, hipfftType type,
               hipfftResult (*execute)(hipfftHandle, In*, Out*, Sign...), Sign... sign) {
  return [=, handle = make_handle(problem, type), in = static_cast<In*>(problem.in),
          out = static_cast<Out*>(problem.out)] {
    check(execute(handle.get(), in, out, sign...), "hipfftExec");
  };
}

}  // namespace

Plan make_plan(const Problem& problem) {
  if (problem.kind == Kind::real)
    return problem.is_double ? plan_with(problem, HIPFFT_D2Z, hipfftExecD2Z)
                             : plan_with(problem, HIPFFT_R2C, hipfftExecR2C);
  if (problem.kind == Kind::inverse_real)
    return problem.is_double ? plan_with(problem, HIPFFT_Z2D, hipfftExecZ2D)
                             : plan_with(problem, HIPFFT_C2R, hipfftExecC2R);
  const int sign = problem.kind == Kind::forward ? HIPFFT_FORWARD : HIPFFT_BACKWARD;
  return problem.is_double ? plan_with(problem, HIPFFT_Z2Z, hipfftExecZ2Z, sign)
                           : plan_with(problem, HIPFFT_C2C, hipfftExecC2C, sign);
}

// That of rocFFT, which does the work.
std::string library_name() {
  std::string name = "hipFFT on rocFFT";
  for (const hipfftLibraryPropertyType part :
       {HIPFFT_MAJOR_VERSION, HIPFFT_MINOR_VERSION, HIPFFT_PATCH_LEVEL}) {
    int number = 0;
    check(hipfftGetProperty(part, &number), "hipfftGetProperty");
    name += (part == HIPFFT_MAJOR_VERSION ? " " : ".") + std::to_string(number);
  }
  return name;
}

}  // namespace fft
