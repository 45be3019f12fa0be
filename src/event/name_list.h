/* SPDX-License-Identifier: GPL-2.0-only */
/* The names given to --comm, --event, --symbols or --dsos, and which of them have matched. */
#ifndef PTD_EVENT_NAME_LIST_H
#define PTD_EVENT_NAME_LIST_H

#include <stdatomic.h>

#include "base/error.h"
#include "base/string_table.h"

/* Where a comma belongs to a name, and does not end it. */
enum name_syntax {
	NAMES_PLAIN,
	NAMES_OF_EVENTS,  /* between slashes, as in cpu/event=1,period=2/ */
	NAMES_OF_SYMBOLS, /* in brackets, as in std::pair<int, int>::swap */
};

/* A zeroed list is empty. Any thread may search one. */
struct name_list {
	VEC(const char *) names; /* each once */
	struct string_table table;
	atomic_bool *has_matched; /* for each name */
};

/* `text` may be NULL. As in perf, file://PATH stands for the lines of a file. */
int name_list_parse(struct name_list *list, const char *text, enum name_syntax syntax,
		    struct error *err);
void name_list_free(struct name_list *list);

static inline void name_list_note_match(const struct name_list *list, size_t index)
{
	/* Only the first match writes, so that workers can share the cache line. */
	if (!atomic_load_explicit(&list->has_matched[index], memory_order_relaxed))
		atomic_store_explicit(&list->has_matched[index], true, memory_order_relaxed);
}

/* Also notes the match, if there is one. */
bool name_list_has(const struct name_list *list, const char *name, size_t length);

#endif
