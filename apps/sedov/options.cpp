// SPDX-License-Identifier: Apache-2.0
#include "options.hpp"

#include <getopt.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <stdexcept>
#include <string>

namespace sedov {
namespace {

enum LongFlag : int { edge_flag = 256, step_flag };

[[noreturn]] void refuse(const std::string& problem) {
  throw std::invalid_argument(problem + ". See quern-sedov -h.");
}

int whole_number(const std::string& flag, std::string_view text, int least, int most) {
  int value = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc{} && end == text.data() + text.size() && value >= least && value <= most)
    return value;
  refuse(flag + " takes a whole number from " + std::to_string(least) + " to " +
         std::to_string(most) + ", not \"" + std::string(text) + "\"");
}

double positive_number(const std::string& flag, const char* text) {
  char* end = nullptr;
  const double value = std::strtod(text, &end);
  if (*end == '\0' && value > 0 && std::isfinite(value)) return value;
  refuse(flag + " takes a positive number, not \"" + text + "\"");
}

}  // namespace

std::string_view usage() {
  return R"(Solves the Sedov blast wave as LULESH 2.0 poses it.
Usage: [mpirun -np RANKS] quern-sedov [OPTIONS] [--kokkos-OPTIONS]

  -s N        Elements along each rank's edge, for a cubic number of ranks (30)
  --edge N    Elements along the whole mesh's edge, for any number of ranks
  -i N        Stop after N steps, if that is before the end time
  --step DT   Take steps of this length, whether or not they are stable
  -r N        Material regions (11)
  -b N        How unevenly elements are spread over the regions; 0 is evenly (1)
  -c N        Extra cost of the dear regions (1)
  -p          Print each step
  -q          Print nothing but errors
  -v          Write the final mesh for ParaView or VisIt: sedov-STEPS.pvtu and a piece for each rank
  -f N        Accepted for LULESH's sake, and ignored
  -h, --help  Print this
)";
}

Options parse_options(int argc, char** argv) {
  constexpr int any = std::numeric_limits<int>::max();
  constexpr int longest_edge = 100'000;
  const std::array<option, 4> long_flags{{{"edge", required_argument, nullptr, edge_flag},
                                          {"step", required_argument, nullptr, step_flag},
                                          {"help", no_argument, nullptr, 'h'},
                                          {}}};
  Options options;
  optind = 0;  // MPI or Kokkos may have used getopt
  for (int flag = 0;
       (flag = getopt_long(argc, argv, ":s:i:r:b:c:f:pqvh", long_flags.data(), nullptr)) != -1;) {
    switch (flag) {
      case 's': options.edge_per_rank = whole_number("-s", optarg, 1, longest_edge); break;
      case edge_flag: options.edge = whole_number("--edge", optarg, 1, longest_edge); break;
      case 'i': options.most_steps = whole_number("-i", optarg, 0, any); break;
      case step_flag: options.fixed_step = positive_number("--step", optarg); break;
      case 'r': options.materials = whole_number("-r", optarg, 1, 10'000); break;
      case 'b': options.imbalance = whole_number("-b", optarg, 0, 10); break;
      case 'c': options.extra_cost = whole_number("-c", optarg, 0, 1'000'000); break;
      case 'f': whole_number("-f", optarg, 1, any); break;
      case 'p': options.progress = true; break;
      case 'q': options.quiet = true; break;
      case 'v': options.write_mesh = true; break;
      case 'h': options.help = true; break;
      case ':': refuse(std::string(argv[optind - 1]) + " needs a value");
      default:
        refuse((optopt != 0 ? std::string{'-', static_cast<char>(optopt)} : argv[optind - 1]) +
               " is not an option");
    }
  }
  if (optind < argc) refuse(std::string(argv[optind]) + " is not an option");
  if (options.edge && options.edge_per_rank) refuse("-s and --edge both give the size; use one");
  return options;
}

}  // namespace sedov
