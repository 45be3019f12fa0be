/* SPDX-License-Identifier: GPL-2.0-only */
/* The inside of a tracepoint, shared by the files that compile and apply it. */
#ifndef PTD_TRACEPOINT_FORMAT_H
#define PTD_TRACEPOINT_FORMAT_H

#include "base/idmap.h"
#include "tracepoint/c_syntax.h"
#include "tracepoint/tracepoint.h"

#define FORMAT_NAME_MAX 255
#define LOCATOR_SIZE 4 /* a __data_loc or __rel_loc word: length << 16 | offset */

/* The kernel that wrote the payloads. */
struct origin {
	bool swap;
	unsigned int long_size;
	const struct idmap *strings; /* constant strings by address */
};

enum field_shape {
	SHAPE_SCALAR,
	SHAPE_ARRAY,
	SHAPE_TRAILING, /* an array that takes the rest of the payload */
	SHAPE_LOCATED,	/* a locator, which points to an array */
	SHAPE_STRINGS,	/* an array of locators, each of which points to a string */
};

struct tracepoint_field {
	const char *name;
	u32 offset;
	u32 size;
	enum field_shape shape;
	struct c_type element;	      /* the scalar, or one element of the array */
	enum ptd_field_type shown_as; /* STRING and BYTES for the whole, others for an element */
	bool swap;
	bool is_common;
	bool is_relative; /* its locator counts from its own end */
	bool is_cpumask;
	bool is_printed; /* `print fmt` has had its say on `shown_as` */
};

struct tracepoint {
	const char *system;
	const char *name;
	struct origin origin;
	struct tracepoint_field *fields; /* the common ones come first */
	size_t field_count;
	size_t common_count;
	size_t fixed_size; /* a payload this long holds every field */
	bool is_probe;
	bool has_overlap;		/* its fields share bytes */
	const struct print_step *steps; /* NULL if `print fmt` cannot be followed */
};

/* The lines that open a format. */
struct format_head {
	struct span name;
	u32 id;
	const char *body;
};

bool format_read_head(const char *text, struct format_head *head);

/* Everything is allocated from `arena`. Fails with PTD_E_FORMAT or PTD_E_NOMEM. */
int tracepoint_compile(const char *system, const struct format_head *head,
		       const struct origin *origin, struct arena *arena,
		       const struct tracepoint **out, struct error *err);

/* Fills in the fields from the lines at `*text`, and moves past them. Fails as above. */
int layout_parse(struct tracepoint *tp, const char **text, struct arena *arena, struct error *err);

struct tracepoint_field *field_named(const struct tracepoint *tp, struct span name);

/* Finds a field's bytes, or for SHAPE_STRINGS those of string `index`. False if it has none. */
bool field_locate(const struct tracepoint_field *field, struct span payload, size_t index,
		  struct span *bytes);

/* The size of the field's elements is known. */
static inline u64 field_load(const struct tracepoint_field *field, const u8 *element)
{
	return c_convert(load_uint(element, field->element.size, field->swap), field->element);
}

/* Bit `index` of a kernel bitmap, which is an array of longs. Zero past its end. */
bool bitmap_test(struct span bitmap, size_t index, const struct origin *origin);

#endif
