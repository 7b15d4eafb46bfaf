/* SPDX-License-Identifier: Apache-2.0 */
/* Progress points under the names that the causal examples of rocprofiler-systems use. Including
 * this header is the choice to have macros without quern's prefix. */
#ifndef QUERN_CAUSAL_H
#define QUERN_CAUSAL_H

#include "quern/annotate.h"

/* Those programs may leave the semicolon out. */
#define CAUSAL_PROGRESS QUERN_PROGRESS;
#define CAUSAL_PROGRESS_NAMED(name) QUERN_PROGRESS_NAMED(name);
#define CAUSAL_BEGIN(name) QUERN_BEGIN(name);
#define CAUSAL_END(name) QUERN_END(name);

#endif
