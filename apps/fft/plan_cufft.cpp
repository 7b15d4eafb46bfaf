// SPDX-License-Identifier: Apache-2.0
#include <cufftXt.h>

#include <memory>
#include <stdexcept>

#include "plan.hpp"

namespace fft {
namespace {

void check(cufftResult result, const char* call) {
  if (result != CUFFT_SUCCESS)
    throw std::runtime_error(std::string(call) + " failed with cufftResult " +
                             std::to_string(result));
}

class Handle {
 public:
  explicit Handle(Problem problem) {
    check(cufftPlanMany(&handle_, static_cast<int>(problem.extents.size()), problem.extents.data(),
                        nullptr, 1, 0, nullptr, 1, 0, type_of(problem), 1),
          "cufftPlanMany");
  }
  ~Handle() { cufftDestroy(handle_); }
  Handle(const Handle&) = delete;
  Handle& operator=(const Handle&) = delete;

  [[nodiscard]] cufftHandle get() const { return handle_; }

 private:
  static cufftType type_of(const Problem& problem) {
    if (problem.kind == Kind::real) return problem.is_double ? CUFFT_D2Z : CUFFT_R2C;
    if (problem.kind == Kind::inverse_real) return problem.is_double ? CUFFT_Z2D : CUFFT_C2R;
    return problem.is_double ? CUFFT_Z2Z : CUFFT_C2C;
  }

  cufftHandle handle_ = 0;
};

}  // namespace

Plan make_plan(const Problem& problem) {
  const auto plan = std::make_shared<const Handle>(problem);
  check(cufftSetStream(plan->get(), static_cast<cudaStream_t>(problem.stream)), "cufftSetStream");
  const bool is_forward = problem.kind == Kind::forward || problem.kind == Kind::real;
  return [plan, in = problem.in, out = problem.out,
          sign = is_forward ? CUFFT_FORWARD : CUFFT_INVERSE] {
    check(cufftXtExec(plan->get(), in, out, sign), "cufftXtExec");
  };
}

std::string library_name() {
  int version = 0;
  check(cufftGetVersion(&version), "cufftGetVersion");
  return "cuFFT " + std::to_string(version / 1000) + "." + std::to_string(version / 100 % 10) +
         "." + std::to_string(version % 100);
}

}  // namespace fft
