// SPDX-License-Identifier: Apache-2.0
// Makes a job's run of any size: clone_ranks PROFILE RUN RANKS [HOSTS]. PROFILE may be a folder,
// whose profiles are then taken in turn. Each rank has all its call paths and sketches, times of
// its own, 26 neighbours and a seal. With HOSTS, the files are merged as at the end of a job.
// mpi.py runs it.
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iterator>
#include <random>
#include <string>
#include <vector>

#include "format/mpi.hpp"
#include "format/seal.hpp"
#include "session/merge.hpp"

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
    auto& peer = at<Peer>(file, file.size() - block_alignment);
    peer.block = {Tag::peer, block_alignment};
    peer.rank = (rank + neighbour * neighbour) % ranks;
    peer.sent_messages = peer.received_messages = 100;
    peer.sent_bytes = peer.received_bytes = 80'000;
  }
  auto& header = at<Header>(file, 0);
  header.rank = rank;
  header.job_tag = 1;
  header.used_bytes = file.size();
  header.seal = seal_of(file.data(), file.size());
  return file;
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 4 && argc != 5) {
    std::fputs("usage: clone_ranks PROFILE RUN RANKS [HOSTS]\n", stderr);
    return 2;
  }
  std::vector<std::filesystem::path> sources{argv[1]};
  if (is_directory(sources.front())) sources = {std::filesystem::directory_iterator(argv[1]), {}};
  std::vector<std::string> originals;
  for (const std::filesystem::path& path : sources) {
    std::ifstream source(path, std::ios::binary);
    originals.emplace_back(std::istreambuf_iterator<char>(source),
                           std::istreambuf_iterator<char>());
    if (originals.back().size() >= sizeof(Header)) continue;
    std::fprintf(stderr, "clone_ranks: %s is not a profile. Name a run's .qprof file.\n",
                 path.c_str());
    return 2;
  }
  const std::filesystem::path run = argv[2];
  const int ranks = std::stoi(argv[3]);
  std::filesystem::create_directories(run);
  const int hosts = argc == 5 ? std::stoi(argv[4]) : 1;
  const int ranks_per_host = (ranks + hosts - 1) / hosts;
  std::mt19937 random(1);
  for (int rank = 0; rank < ranks; ++rank) {
    const std::filesystem::path path = run / ("host" + std::to_string(rank / ranks_per_host) + "." +
                                              std::to_string(rank) + ".0.qprof");
    if (!(std::ofstream(path, std::ios::binary)
          << profile_of(originals.at(static_cast<std::size_t>(rank) % originals.size()), rank,
                        ranks, random))) {
      std::perror(("clone_ranks: cannot write " + path.string()).c_str());
      return 2;
    }
    if (argc == 5 && ((rank + 1) % ranks_per_host == 0 || rank + 1 == ranks))
      quern::session::merge_by_host(run, quern::session::Hosts::all);
  }
}
