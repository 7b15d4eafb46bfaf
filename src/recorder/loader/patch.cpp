// SPDX-License-Identifier: Apache-2.0
#include "recorder/loader/patch.hpp"

#include <sys/auxv.h>
#include <sys/mman.h>

namespace quern::recorder::loader {
namespace {

struct Pages {
  Address begin = 0;
  Address end = 0;
  int protection = 0;
};

// As the loader left them: it protects the whole pages of PT_GNU_RELRO after it has written there.
Pages pages_around(const Object& object, Address address) {
  const Address page_mask = ~Address{getauxval(AT_PAGESZ) - 1};
  Pages found;
  for (const Segment& segment : object.segments()) {
    const Address begin = (object.base() + segment.p_vaddr) & page_mask;
    const Address end = object.base() + segment.p_vaddr + segment.p_memsz;
    if (address < begin || address >= end) continue;
    if (segment.p_type == PT_GNU_RELRO && address < (end & page_mask))
      return {begin, end & page_mask, PROT_READ};
    if (segment.p_type == PT_LOAD) {
      found = {begin, end,
               PROT_READ | ((segment.p_flags & PF_W) != 0 ? PROT_WRITE : 0) |
                   ((segment.p_flags & PF_X) != 0 ? PROT_EXEC : 0)};
    }
  }
  return found;
}

}  // namespace

bool Patch::write(Address& word, Address value) {
  const Address address = address_of(&word);
  if (address < begin_ || address >= end_) {
    const Pages pages = pages_around(object_, address);
    if ((pages.protection & PROT_WRITE) == 0) {
      protect_again();
      begin_ = end_ = 0;
      if (pages.protection == 0 || mprotect(pointer_to(pages.begin), pages.end - pages.begin,
                                            pages.protection | PROT_WRITE) != 0)
        return false;
      begin_ = pages.begin;
      end_ = pages.end;
      protection_ = pages.protection;
    }
  }
  __atomic_store_n(&word, value, __ATOMIC_RELEASE);
  return true;
}

void Patch::protect_again() const {
  if (begin_ != end_) mprotect(pointer_to(begin_), end_ - begin_, protection_);
}

}  // namespace quern::recorder::loader
