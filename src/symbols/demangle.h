/* SPDX-License-Identifier: GPL-2.0-only */
/* C++, Rust, OCaml and Java names as perf shows them. Want of memory fails the buffer. */
#ifndef PTD_SYMBOLS_DEMANGLE_H
#define PTD_SYMBOLS_DEMANGLE_H

#include "base/buf.h"

/*
 * Appends the demangled name, without return type, hash or C++ parameters; or `name` itself if it
 * is not a mangled one.
 */
void buf_demangle(struct buf *out, const char *name);

/* The same with a C++ function's parameters, as in "ns::f(int, char const*) const". */
void buf_demangle_signature(struct buf *out, const char *name);

#endif
