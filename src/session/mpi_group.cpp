// SPDX-License-Identifier: Apache-2.0
#include "session/mpi_group.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>
#include <exception>
#include <numeric>

#include "host/job.hpp"
#include "interop/mpi_abi.hpp"
#include "session/complain.hpp"

namespace quern::session {
namespace {

using interop::Word;

constexpr const char* library_variable = "QUERN_MPI_LIBRARY";

// An MPI that cannot talk to this job's launcher may abort, so each is tried only with its own
// kind. Open MPI needs its own launcher or PMIx, and the heirs of MPICH at worst start each rank
// alone.
void* load_mpi(std::string_view recorded_family) {
  const auto has = [](const char* name) { return !format::read_variable(name).empty(); };
  const bool is_for_mpich = recorded_family == interop::mpich_family;
  std::vector<const char*> names;
  if (has("OMPI_COMM_WORLD_RANK") || (has("PMIX_RANK") && !has("PMI_RANK") && !is_for_mpich)) {
    names = {"libmpi.so.40"};
  } else if (has("PMI_RANK") || has("PMIX_RANK") || has("PALS_RANKID")) {
    names = {"libmpi_cray.so.12", "libmpi.so.12", "libmpich.so.12"};
  }
  // Cray's would abort without the library for GPUs, which only a program's own link brings.
  unsetenv("MPICH_GPU_SUPPORT_ENABLED");
  if (const char* chosen = std::getenv(library_variable)) names = {chosen};
  for (const char* name : names) {
    if (void* library = dlopen(name, RTLD_NOW | RTLD_GLOBAL)) return library;
  }
  return nullptr;
}

class MpiGroup : public analysis::ProcessGroup {
 public:
  MpiGroup(void* library, const interop::MpiAbi& abi) : library_(library), abi_(abi) {
    call("MPI_Init", Word{0}, Word{0});
    call("MPI_Comm_rank", abi_.world, &member_);
    call("MPI_Comm_size", abi_.world, &size_);
  }

  // After a failure the others would never come to MPI_Finalize. Their launcher ends them.
  ~MpiGroup() override {
    if (std::uncaught_exceptions() == 0) call("MPI_Finalize");
  }
  MpiGroup(const MpiGroup&) = delete;
  MpiGroup& operator=(const MpiGroup&) = delete;

  [[nodiscard]] std::size_t member() const override { return static_cast<std::size_t>(member_); }
  [[nodiscard]] std::size_t size() const override { return static_cast<std::size_t>(size_); }

  std::string exchange(const std::vector<std::string_view>& buffers) override {
    std::vector<std::uint64_t> outgoing_bytes;
    outgoing_bytes.reserve(size());
    for (const std::string_view buffer : buffers) outgoing_bytes.push_back(buffer.size());
    std::vector<std::uint64_t> incoming_bytes(size());
    call("MPI_Alltoall", outgoing_bytes.data(), sizeof(std::uint64_t), abi_.byte_type,
         incoming_bytes.data(), sizeof(std::uint64_t), abi_.byte_type, abi_.world);

    std::string arrived(
        std::accumulate(incoming_bytes.begin(), incoming_bytes.end(), std::uint64_t{0}), '\0');
    std::vector<Word> requests;
    char* place = arrived.data();
    for (std::size_t peer = 0; peer < size(); place += incoming_bytes[peer++]) {
      start("MPI_Irecv", place, incoming_bytes[peer], peer, requests);
      start("MPI_Isend", buffers[peer].data(), buffers[peer].size(), peer, requests);
    }
    for (Word& request : requests) call("MPI_Wait", &request, abi_.status_ignore);
    return arrived;
  }

 private:
  // An error in MPI ends the job by itself.
  template <typename... Arguments>
  void call(const char* name, Arguments... arguments) const {
    interop::call_with_words(dlsym(library_, name), arguments...);
  }

  void start(const char* name, const char* data, std::size_t bytes, std::size_t peer,
             std::vector<Word>& requests) const {
    constexpr std::size_t most_at_once = std::size_t{1} << 30U;  // a count is an int
    for (std::size_t done = 0; done < bytes; done += most_at_once)
      call(name, data + done, std::min(bytes - done, most_at_once), abi_.byte_type, peer, 0,
           abi_.world, &requests.emplace_back());
  }

  void* library_;
  interop::MpiAbi abi_;
  int member_ = 0;
  int size_ = 1;
};

std::optional<interop::MpiAbi> abi_of(void* library) {
  const auto find = [library](const char* name) { return dlsym(library, name); };
  Dl_info origin{};
  if (dladdr(find("PMPI_Init"), &origin) == 0) return std::nullopt;
  return interop::identify_mpi(origin.dli_fname, find);
}

}  // namespace

std::unique_ptr<analysis::ProcessGroup> join_group(const analysis::Summary& summary) {
  const auto place = host::find_job_place();
  // A job can start MPI only once, and the one that made the run has.
  const auto is_of_this_job = [&](const analysis::Process& process) {
    return process.job == host::digest_of_job(place->key);
  };
  if (!host::has_company(place) ||
      std::any_of(summary.processes.begin(), summary.processes.end(), is_of_this_job))
    return std::make_unique<analysis::ProcessGroup>();
  void* library = load_mpi(summary.job.mpi_family);
  const auto abi = library != nullptr ? abi_of(library) : std::nullopt;
  auto group = abi ? std::make_unique<MpiGroup>(library, *abi) : nullptr;
  if (group && group->size() == place->size.value_or(group->size())) return group;
  if (place->rank == 0)
    complain(fmt::format(
        "no MPI was found that suits this job's launcher, so each rank analyses the whole trace. "
        "Give srun the --mpi that your programs need, or name your libmpi.so in {}.",
        library_variable));
  return std::make_unique<analysis::ProcessGroup>();
}

}  // namespace quern::session
