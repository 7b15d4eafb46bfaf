// SPDX-License-Identifier: Apache-2.0
// Makes a job's run of any size from one profile: clone_ranks PROFILE RUN RANKS. Each rank has all
// its call paths and sketches, times of its own, 26 neighbours and a seal. mpi.py runs it.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>

#include "format/mpi.hpp"
#include "format/seal.hpp"

namespace {

using namespace quern::format;

template <typename Block>
Block& at(std::string& file, std::size_t offset) {
  return *reinterpret_cast<Block*>(&file[offset]);
}

std::string profile_of(std::string file, int rank, int ranks, std::mt19937& random) {
  file.resize(at<Header>(file, 0).used_bytes);
  for (std::size_t offset = sizeof(Header); offset < file.size();
       offset += at<BlockHeader>(file, offset).bytes) {
    if (at<BlockHeader>(file, offset).tag == Tag::node && is_kernel(at<Node>(file, offset).kind))
      at<Node>(file, offset).total -= at<Node>(file, offset).total / 100 * (random() % 20);
  }
  for (int neighbour = 1; neighbour <= 26; ++neighbour) {
    file.append(block_alignment, '\0');
    at<Peer>(file, file.size() - block_alignment) = {{Tag::peer, block_alignment},
                                                     (rank + neighbour * neighbour) % ranks,
                                                     0,
                                                     100,
                                                     80'000,
                                                     100,
                                                     80'000,
                                                     0,
                                                     0};
  }
  auto& header = at<Header>(file, 0);
  header.rank = rank;
  header.used_bytes = file.size();
  header.seal = seal_of(file.data(), file.size());
  return file;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4) return std::fputs("usage: clone_ranks PROFILE RUN RANKS\n", stderr), 2;
  std::ifstream source(argv[1], std::ios::binary);
  const std::string original(std::istreambuf_iterator<char>(source), {});
  const std::filesystem::path run = argv[2];
  const int ranks = std::stoi(argv[3]);
  std::filesystem::create_directories(run);
  std::mt19937 random(1);
  for (int rank = 0; rank < ranks; ++rank) {
    if (!(std::ofstream(run / ("rank." + std::to_string(rank) + ".qprof"), std::ios::binary)
          << profile_of(original, rank, ranks, random)))
      return std::perror("clone_ranks"), 2;
  }
}
