// SPDX-License-Identifier: Apache-2.0
// A time-stepping program for the regression gate: ten kinds of kernel, each on arrays that fit a
// core's cache and on arrays that do not.
//
//   twenty_kernels computing|streaming STEPS [KERNEL]
//
// The kernel with that number, from 0 to 19, does a tenth more work. With "streaming", the first
// three kinds only move memory, at a speed that depends on the machine's other users.
#include <Kokkos_Core.hpp>
#include <cmath>
#include <cstdlib>
#include <string>

using Array = Kokkos::View<double*>;

class Problem {
 public:
  static constexpr int kinds = 10;

  /// `slowed` counts from this problem's first kernel.
  Problem(std::string name, int length, bool streams, int slowed)
      : name_(std::move(name)),
        length_(length),
        streams_(streams),
        slowed_(slowed),
        x_("x", room()),
        y_("y", room()),
        z_("z", room()) {
    Kokkos::deep_copy(x_, 1.5);
    Kokkos::deep_copy(y_, 0.25);
  }

  void step() {
    const Array x = x_;
    const Array y = y_;
    const Array z = z_;
    const int n = length_;
    kind_ = 0;
    if (streams_) {
      each(
          "copy", n, KOKKOS_LAMBDA(int i) { z(i) = x(i); });
      each(
          "triad", n, KOKKOS_LAMBDA(int i) { z(i) = x(i) + 3 * y(i); });
      each(
          "gather", n / 2, KOKKOS_LAMBDA(int i) { z(i) = x((i * 1031) & (n - 1)); });
    } else {
      each(
          "sine", n / 16, KOKKOS_LAMBDA(int i) { z(i) = sin(x(i)); });
      each(
          "logarithm", n / 8, KOKKOS_LAMBDA(int i) { z(i) = log(x(i)); });
      each(
          "limiter", n / 4, KOKKOS_LAMBDA(int i) { z(i) = 2 * x(i) * y(i) / (x(i) + y(i)); });
    }
    each(
        "stencil", n, KOKKOS_LAMBDA(int i) { z(i) = x(i) - 2 * x(i + 1) + x(i + 2); });
    each(
        "divide", n / 2, KOKKOS_LAMBDA(int i) { z(i) = x(i) / y(i); });
    each(
        "root", n / 4, KOKKOS_LAMBDA(int i) { z(i) = sqrt(x(i) + y(i)); });
    each(
        "exponential", n / 8, KOKKOS_LAMBDA(int i) { z(i) = exp(-x(i)); });
    each(
        "polynomial", n / 8, KOKKOS_LAMBDA(int i) {
          double value = y(i);
          for (int power = 0; power < 12; ++power) value = value * x(i) + power;
          z(i) = value;
        });
    double sum = 0;
    Kokkos::parallel_reduce(
        name_ + " dot", next_length(n), KOKKOS_LAMBDA(int i, double& part) { part += x(i) * y(i); },
        sum);
    Kokkos::parallel_scan(
        name_ + " prefix", next_length(n), KOKKOS_LAMBDA(int i, double& part, bool is_final) {
          if (is_final) z(i) = part + sum;
          part += y(i);
        });
  }

 private:
  [[nodiscard]] std::size_t room() const { return static_cast<std::size_t>(length_) * 9 / 8; }

  std::size_t next_length(int usual) {
    return static_cast<std::size_t>(kind_++ == slowed_ ? usual + usual / 10 : usual);
  }

  template <typename Body>
  void each(const char* kind, int length, const Body& body) {
    Kokkos::parallel_for(name_ + " " + kind, next_length(length), body);
  }

  std::string name_;
  int length_;
  bool streams_;
  int slowed_;
  int kind_ = 0;
  Array x_, y_, z_;
};

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const auto number = [&](int index, int otherwise) {
    return index < argc ? static_cast<int>(std::strtol(argv[index], nullptr, 10)) : otherwise;
  };
  const bool streams = argc > 1 && std::string(argv[1]) == "streaming";
  const int slowed = number(3, -1);
  Problem small("small", 1 << 14, streams, slowed);
  Problem large("large", 1 << 18, streams, slowed - Problem::kinds);
  for (int left = number(2, 150); left > 0; --left) {
    Kokkos::Profiling::pushRegion("step");
    for (int cycle = 0; cycle < 8; ++cycle) small.step();
    large.step();
    Kokkos::Profiling::popRegion();
  }
}
