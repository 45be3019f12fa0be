/* SPDX-License-Identifier: GPL-2.0-only */
/* C++ and Rust names as perf shows them: without parameters, return type or hash. */
#ifndef PTD_SYMBOLS_DEMANGLE_H
#define PTD_SYMBOLS_DEMANGLE_H

#include "base/buf.h"

/* Appends the demangled name, or `name` itself if it is not a mangled one. */
void buf_demangle(struct buf *out, const char *name);

#endif
