/* SPDX-License-Identifier: Apache-2.0 */
/* Regions, marks and counters for quern, from C or C++ host code. Needs neither Kokkos nor a link
 * to quern. With no recorder loaded, each call is a load and a branch; with QUERN_DISABLE defined,
 * it is nothing. Names are copied, and any thread may call.
 *
 *     quern_push_region("assemble");
 *     quern_counter("residual", norm);
 *     quern_pop_region();
 */
#ifndef QUERN_ANNOTATE_H
#define QUERN_ANNOTATE_H

/* NOLINTBEGIN(modernize-*): this header is C as well. */

/* Programs have these numbers compiled in: they never change. */
enum {
  QUERN_DETAIL_PUSH = 1,
  QUERN_DETAIL_POP,
  QUERN_DETAIL_MARK,
  QUERN_DETAIL_COUNTER,
  QUERN_DETAIL_PROGRESS,
  QUERN_DETAIL_BEGIN,
  QUERN_DETAIL_END
};

#if defined(QUERN_DISABLE) || !defined(__linux__) || !defined(__GNUC__)

#define QUERN_DETAIL_SEND(event, name, value) ((void)(name), (void)(value))

#else

#include <dlfcn.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#ifdef __cplusplus
#define QUERN_DETAIL_NULL nullptr
#else
#define QUERN_DETAIL_NULL NULL
#endif

/* Weak, so that a program links without -ldl. */
static void* quern_detail_dlopen(const char*, int) __attribute__((weakref("dlopen")));
static void* quern_detail_dlsym(void*, const char*) __attribute__((weakref("dlsym")));

typedef void (*quern_detail_receiver)(int event, const char* name, double value);

static void quern_detail_connect(int event, const char* name, double value);
static quern_detail_receiver quern_detail_current __attribute__((unused)) = quern_detail_connect;

/* Receives the first event. It loads the recorder itself if Kokkos' variable names it, since Kokkos
 * may start later, or never. */
static void quern_detail_connect(int event, const char* name, double value) {
  const int saved_errno = errno;
  quern_detail_receiver receiver = QUERN_DETAIL_NULL;
  const char* path = getenv("KOKKOS_TOOLS_LIBS");
  if (!path) path = getenv("KOKKOS_PROFILE_LIBRARY");
  if (path && strstr(path, "libquern.so") && quern_detail_dlopen && quern_detail_dlsym) {
    void* library = quern_detail_dlopen(path, RTLD_NOW);
    void* symbol = library ? quern_detail_dlsym(library, "quern_annotate") : QUERN_DETAIL_NULL;
    memcpy(&receiver, &symbol, sizeof receiver);
  }
  __atomic_store_n(&quern_detail_current, receiver, __ATOMIC_RELEASE);
  errno = saved_errno;
  if (receiver) receiver(event, name, value);
}

#define QUERN_DETAIL_SEND(event, name, value)                                             \
  do {                                                                                    \
    const quern_detail_receiver receiver =                                                \
        __atomic_load_n(&quern_detail_current, __ATOMIC_ACQUIRE);                         \
    if (__builtin_expect(receiver != QUERN_DETAIL_NULL, 0)) receiver(event, name, value); \
  } while (0)

#endif

/* Begins a region on this thread. Regions nest, and share their stack with Kokkos' own. */
static inline void quern_push_region(const char* name) {
  QUERN_DETAIL_SEND(QUERN_DETAIL_PUSH, name, 0.0);
}

/* Ends this thread's innermost region. */
static inline void quern_pop_region(void) { QUERN_DETAIL_SEND(QUERN_DETAIL_POP, "", 0.0); }

/* Counts an event that takes no time. */
static inline void quern_mark(const char* name) { QUERN_DETAIL_SEND(QUERN_DETAIL_MARK, name, 0.0); }

/* Sets a counter. The report gives its last, least, greatest and mean value. */
static inline void quern_counter(const char* name, double value) {
  QUERN_DETAIL_SEND(QUERN_DETAIL_COUNTER, name, value);
}

/* A progress point: the end of one unit of the program's work, such as a time step. Causal
 * profiling measures how often it is reached. The report counts it among the marks too. */
static inline void quern_progress(const char* name) {
  QUERN_DETAIL_SEND(QUERN_DETAIL_PROGRESS, name, 0.0);
}

/* A request begins and ends, on any threads. Causal profiling measures their mean latency. */
static inline void quern_begin(const char* name) {
  QUERN_DETAIL_SEND(QUERN_DETAIL_BEGIN, name, 0.0);
}
static inline void quern_end(const char* name) { QUERN_DETAIL_SEND(QUERN_DETAIL_END, name, 0.0); }

#define QUERN_DETAIL_TEXT(word) #word
#define QUERN_DETAIL_TEXT_OF(macro) QUERN_DETAIL_TEXT(macro)
#define QUERN_PROGRESS quern_progress(__FILE__ ":" QUERN_DETAIL_TEXT_OF(__LINE__))
#define QUERN_PROGRESS_NAMED(name) quern_progress(name)
#define QUERN_BEGIN(name) quern_begin(name)
#define QUERN_END(name) quern_end(name)

/* NOLINTEND(modernize-*) */

#endif
