// SPDX-License-Identifier: Apache-2.0
#include "recorder/mpi/attach.hpp"

#include <algorithm>
#include <atomic>
#include <string>

#include "host/job.hpp"
#include "recorder/mpi/library.hpp"
#include "recorder/mpi/wrappers.hpp"
#include "recorder/recording.hpp"

namespace quern::recorder::mpi {
namespace {

std::atomic<bool> was_refused{false};

// Some tools define PMPI_Init to catch Fortran's calls, but none has reason to define this.
bool is_mpi(const loader::Object& object) {
  return object.find("PMPI_Init") != nullptr && object.find("PMPI_Initialized") != nullptr;
}

template <typename Visit>
void for_each_mpi(Visit visit) {
  loader::for_each_loaded([&](const dl_phdr_info& info) {
    if (const loader::Object object(info); is_mpi(object)) visit(object);
  });
}

bool has_started(const loader::Object& library) {
  int answer = 0;
  interop::call_with_words(library.find("PMPI_Initialized"), &answer);
  return answer != 0;
}

bool program_has_text(std::string_view text) {
  const auto program = loader::the_program();
  if (!program) return false;
  const auto segments = program->segments();
  return std::any_of(segments.begin(), segments.end(), [&](const loader::Segment& segment) {
    return segment.p_type == PT_LOAD && (segment.p_flags & PF_W) == 0 &&
           program->has_text_near(text, program->base() + segment.p_vaddr);
  });
}

bool holds_kokkos() {
  bool is_in_library = false;
  loader::for_each_loaded([&](const dl_phdr_info& info) {
    is_in_library =
        is_in_library || loader::Object(info).find("_ZN6Kokkos10initializeERiPPc") != nullptr;
  });
  return is_in_library || program_has_text("--kokkos-help");
}

std::string why_unseen(const Recording& recording) {
  constexpr const char* is_static = "its MPI is linked statically; link it as a shared library";
  if (was_refused) return "the system does not let quern write to its MPI's table of symbols";
  bool has_wrapped = false;
  std::optional<loader::Object> other;
  for_each_mpi([&](const loader::Object& library) {
    if (is_wrapped(library)) {
      has_wrapped = true;
    } else {
      other = library;
    }
  });
  if (other && has_started(*other)) {
    if (other->is_program()) return is_static;
    return std::string(has_wrapped ? "it runs a second MPI, " : "quern missed the loading of ") +
           other->path();
  }
  const bool may_be_static = !has_wrapped && !other && host::has_company(recording.settings().job);
  if (!may_be_static) return "";
  // Such a program exports no name of MPI's, and may be stripped. Both families have this text.
  static const bool holds_mpi = program_has_text("MPI_COMM_SELF");
  return holds_mpi ? is_static : "";
}

}  // namespace

// Calls within one object do not pass through the loader, so the program's own MPI is out of reach.
void attach_to(const loader::Object& object) {
  if (!is_mpi(object) || object.is_program()) return;
  bool are_wrappers_taken = false;
  bool is_other_known = false;
  for_each_mpi([&](const loader::Object& library) {
    are_wrappers_taken = are_wrappers_taken || is_wrapped(library);
    is_other_known = is_other_known || Library::of(library);
  });
  if (are_wrappers_taken || (is_other_known && !Library::of(object))) return;
  if (!wrap_functions_of(object)) was_refused = true;
}

void declare_unseen_mpi(Recording& recording) {
  if (const std::string why = why_unseen(recording); !why.empty())
    recording.profile().declare(format::key::mpi_unseen, why);
}

void declare_silent_kokkos(Recording& recording) {
  const format::Header& header = recording.profile().header();
  if (header.mpi_ranks != 0 && header.initialised_at == 0 && holds_kokkos())
    recording.profile().declare(format::key::silent_kokkos, "1");
}

}  // namespace quern::recorder::mpi
