// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/demangle.h"

#include <libiberty/demangle.h>
#include <setjmp.h>

/* Back references let a short name expand exponentially. */
#define DEMANGLED_MAX (64 * KIB)

typedef int demangler_fn(const char *name, int options, demangle_callbackref emit, void *ctx);

struct demangle_output {
	struct buf *out;
	size_t room;
	jmp_buf too_long; /* the only way to stop a demangler, whose state is on the stack */
};

static void emit(const char *text, size_t size, void *ctx)
{
	struct demangle_output *output = ctx;

	if (size > output->room)
		longjmp(output->too_long, 1);
	output->room -= size;
	buf_append(output->out, text, size);
}

static NOINLINE bool run(demangler_fn *demangler, const char *name, struct demangle_output *output)
{
	if (setjmp(output->too_long))
		return false;
	return demangler(name, DMGL_NO_OPTS, emit, output);
}

void buf_demangle(struct buf *out, const char *name)
{
	/* Rust comes first, because its older names are valid C++ too. */
	static demangler_fn *const demanglers[] = { rust_demangle_callback,
						    cplus_demangle_v3_callback };
	size_t start = out->size;

	for (size_t i = 0; name[0] == '_' && i < ARRAY_SIZE(demanglers); i++) {
		struct demangle_output output = { .out = out, .room = DEMANGLED_MAX };

		if (run(demanglers[i], name, &output))
			return;
		out->size = start;
	}
	buf_puts(out, name);
}
