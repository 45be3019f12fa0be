/* SPDX-License-Identifier: GPL-2.0-only */
/* The answer to a symbol lookup. */
#ifndef PTD_SYMBOLS_SYMBOL_H
#define PTD_SYMBOLS_SYMBOL_H

#include "base/padded_name.h"

/* Whether DWARF describes some code. Asking may load that, so it waits until a stack needs it. */
enum __attribute__((packed)) sources_state {
	SOURCES_UNASKED,
	SOURCES_ABSENT,
	SOURCES_PRESENT,
};

/* The same pointer for every lookup that finds it. Only `sources` ever changes. */
struct symbol {
	u64 start;
	u64 end;
	u32 length; /* of the name */
	u16 plain_length;
	_Atomic(enum sources_state) sources;
	char name[]; /* demangled and padded */
};

static inline size_t symbol_size(size_t name_length)
{
	return offsetof(struct symbol, name) + padded_name_size(name_length);
}

/* For zeroed memory of symbol_size(). */
static inline void symbol_set_name(struct symbol *symbol, const char *name, size_t length)
{
	symbol->length = (u32)length;
	symbol->plain_length = name_plain_length(name, length);
	memcpy(symbol->name, name, length);
}

/* Every position from `first` to `last`, inclusive, has the same answer. */
struct symbol_range {
	const struct symbol *symbol; /* NULL if none is there */
	u64 first;
	u64 last;
};

#endif
