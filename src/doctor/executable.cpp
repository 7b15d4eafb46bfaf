// SPDX-License-Identifier: Apache-2.0
#include "doctor/executable.hpp"

#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <memory>
#include <sstream>

#include "interop/executable.hpp"
#include "interop/libraries.hpp"

namespace quern::doctor {
namespace {

namespace fs = std::filesystem;

struct CloseFile {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, CloseFile>;

template <std::size_t Count>
std::array<bool, Count> search_file(const fs::path& path,
                                    const std::array<std::string_view, Count>& texts) {
  constexpr std::size_t overlap_bytes = 64;
  std::array<bool, Count> found{};
  std::ifstream file(path, std::ios::binary);
  std::string block(std::size_t{1} << 20U, '\0');
  while (
      file.read(&block[overlap_bytes], static_cast<std::streamsize>(block.size() - overlap_bytes))
          .gcount() > 0) {
    const std::size_t size = overlap_bytes + static_cast<std::size_t>(file.gcount());
    for (std::size_t index = 0; index < Count; ++index)
      found[index] = found[index] || memmem(block.data(), size, texts[index].data(),
                                            texts[index].size()) != nullptr;
    std::memmove(block.data(), &block[size - overlap_bytes], overlap_bytes);
  }
  return found;
}

// Texts outlive stripping, as symbols do not. Kokkos names a tool's functions only if it can load
// one, and a compiler may cut those names into pieces of 8 or 16 bytes.
std::optional<KokkosCore> find_kokkos_in(const fs::path& path) {
  const auto [has_help, names_hooks, has_cuda] =
      search_file<3>(path, {"--kokkos-help", "kokkosp_", "Kokkos::Cuda::initialize"});
  return has_help ? std::optional(KokkosCore{path, names_hooks, has_cuda}) : std::nullopt;
}

bool has_loader(int file, const Elf64_Ehdr& header) {
  for (std::uint64_t index = 0; index < header.e_phnum; ++index) {
    const auto segment =
        interop::read_record<Elf64_Phdr>(file, header.e_phoff + index * sizeof(Elf64_Phdr));
    if (segment && segment->p_type == PT_INTERP) return true;
  }
  return false;
}

// Only the loader knows all its rules of search.
std::string ask_loader(const fs::path& program) {
  const OpenFile answer(std::tmpfile());
  if (!answer) return {};
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO})
    posix_spawn_file_actions_adddup2(&actions, fileno(answer.get()), stream);
  std::array<std::string, 2> words{"ldd", fs::absolute(program)};
  const std::array<char*, 3> arguments{words[0].data(), words[1].data(), nullptr};
  if (pid_t child = 0;
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), environ) == 0)
    waitpid(child, nullptr, 0);
  posix_spawn_file_actions_destroy(&actions);
  std::string text(std::size_t{1} << 20U, '\0');
  text.resize(static_cast<std::size_t>(
      std::max<ssize_t>(pread(fileno(answer.get()), text.data(), text.size(), 0), 0)));
  return text;
}

// Lines are "NAME => PATH (ADDRESS)", "NAME => not found" or "PATH (ADDRESS)", after a tab.
std::vector<Library> libraries_of(const fs::path& program) {
  std::vector<Library> libraries;
  std::istringstream lines(ask_loader(program));
  for (std::string line; std::getline(lines, line);) {
    if (line.empty() || line.front() != '\t') continue;
    const std::size_t address = line.rfind(" (0x");
    line = line.substr(0, address).substr(1);
    const std::size_t arrow = line.find(" => ");
    const std::string name = fs::path(line.substr(0, arrow)).filename();
    std::error_code error;
    const fs::path path =
        fs::canonical(arrow == std::string::npos ? line : line.substr(arrow + 4), error);
    if (arrow != std::string::npos && address == std::string::npos) {
      libraries.push_back({name, std::nullopt});
    } else if (!error) {
      libraries.push_back({name, path});
    }
  }
  return libraries;
}

}  // namespace

std::optional<fs::path> find_program(const std::string& word,
                                     const launch::Environment& environment) {
  const auto can_run = [](const fs::path& path) {
    std::error_code ignored;
    return fs::is_regular_file(path, ignored) && access(path.c_str(), X_OK) == 0;
  };
  if (word.find('/') != std::string::npos)
    return can_run(word) ? std::optional<fs::path>(word) : std::nullopt;
  std::istringstream folders(launch::value_of(environment, "PATH"));
  for (std::string folder; std::getline(folders, folder, ':');) {
    if (can_run(fs::path(folder) / word)) return fs::path(folder) / word;
  }
  return std::nullopt;
}

Executable inspect(const fs::path& path) {
  Executable executable{path};
  const OpenFile file(std::fopen(path.c_str(), "rbe"));
  const int descriptor = file ? fileno(file.get()) : -1;
  const auto header = interop::read_elf_header(descriptor);
  if (!header) return executable;

  struct stat status {};
  fstat(descriptor, &status);
  executable.changes_user = (status.st_mode & (S_ISUID | S_ISGID)) != 0;
  executable.is_static = !has_loader(descriptor, *header);
  executable.is_unoptimised = interop::has_unoptimised_kernels(descriptor);
  if (!executable.is_static) executable.libraries = libraries_of(path);

  // Libraries come first, since a program may mention Kokkos' flags itself.
  std::vector<fs::path> files;
  for (const Library& library : executable.libraries) {
    if (library.path && !interop::is_library(library.name, "libquern"))
      files.push_back(*library.path);
  }
  const auto others = std::stable_partition(files.begin(), files.end(), [](const fs::path& each) {
    return each.filename().string().find("kokkoscore") != std::string::npos;
  });
  files.insert(others, path);
  for (auto each = files.begin(); each != files.end() && !executable.kokkos; ++each)
    executable.kokkos = find_kokkos_in(*each);
  return executable;
}

}  // namespace quern::doctor
