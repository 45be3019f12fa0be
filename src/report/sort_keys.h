/* SPDX-License-Identifier: GPL-2.0-only */
/* The named values that rows are grouped by, and the form that their values have in a key. */
#ifndef PTD_REPORT_SORT_KEYS_H
#define PTD_REPORT_SORT_KEYS_H

#include "report/code_cache.h"
#include "values/scope.h"

#define SAMPLE_KEYS "comm,dso,sym" /* the default ones, as --sort spells them */
#define SORT_KEYS_MAX 16

struct key_list {
	struct value_ref refs[SORT_KEYS_MAX];
	size_t count;
	bool has_frame_keys;
	bool has_event_keys; /* others that do not follow from the task and the event's name */
};

/* A zeroed one is ready to be resolved, once for each recording. */
struct sort_keys {
	struct key_list of_samples, of_hits; /* they differ only by default */
	unsigned int details;		     /* enum code_detail */
	bool has_branches;		     /* each entry of a branch stack has a row */
	bool needs_own_frame; /* no caller and no inlined function has their values */
	char *names;
};

/* `sort` has commas between the names, or is NULL. Fails with PTD_E_ARGUMENT or PTD_E_NOMEM. */
int sort_keys_resolve(struct sort_keys *keys, const char *sort, const struct value_scope *scope,
		      struct error *err);
void sort_keys_free(struct sort_keys *keys);

/* Whether each function on a stack has a value of its own. */
static inline bool is_frame_key(const struct value_ref *ref)
{
	return ref->flags & VALUE_OF_FRAME && ref->id != VALUE_SYMOFF;
}

static inline bool is_path_key(const struct value_ref *ref)
{
	return ref->id == VALUE_DSO || ref->id == VALUE_FROM_DSO || ref->id == VALUE_TO_DSO ||
	       ref->id == VALUE_ADDR_DSO;
}

/* A value as words of a key. Zero is null. Text is the number of a name in the code table. */
struct key_value {
	u32 type; /* enum ptd_field_type; above its first byte, the size of a float */
	u32 low, high;
};

#define KEY_VALUE_WORDS (sizeof(struct key_value) / sizeof(u32))

static inline struct key_value key_value_of_name(const struct interned *name)
{
	return name ? (struct key_value){ PTD_FIELD_STRING, name->number, 0 }
		    : (struct key_value){ 0 };
}

/* These use `text` as they please, and return false if memory ran out. */
bool key_value_of_field(struct key_value *key, const struct ptd_field *field,
			struct code_cache *cache, struct buf *text);
bool key_value_of_function(struct key_value *key, enum value_id id,
			   const struct code_location *location, size_t function,
			   struct code_cache *cache, struct buf *text);

/* An array or a struct has become a string. */
struct ptd_field key_value_field(const struct key_value *key, const char *name,
				 const struct code_table *code);

/* By their content, with null last. */
int compare_key_values(const struct key_value *a, const struct key_value *b,
		       const struct code_table *code);

#endif
