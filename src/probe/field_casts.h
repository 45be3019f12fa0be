/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel records a float or an enum as an integer. A cast, [EVENT.]FIELD=TYPE, gives such a
 * field its meaning back when the recording is read. TYPE is one of:
 *
 *	float, double		the low 32 or all 64 bits are an IEEE 754 number
 *	{IDLE,BUSY,DEAD=-1}	names, numbered as in C
 *	NAME@FILE		the enum of that name in an ELF file's debug information
 */
#ifndef PTD_PROBE_FIELD_CASTS_H
#define PTD_PROBE_FIELD_CASTS_H

#include "base/field.h"
#include "probe/enums.h"

struct field_cast {
	const char *event; /* a glob for GROUP:NAME, or for NAME if it has no ':'; or NULL */
	const char *field;
	u8 float_size; /* zero for an enum */
	struct enum_type names;
};

/* A zeroed set is empty. Once it is filled, any number of threads may apply it. */
struct field_casts {
	VEC(struct field_cast) list;
	struct arena arena;
};

/* PTD_E_ARGUMENT for bad syntax or an unknown enum; PTD_E_IO or PTD_E_FORMAT for a bad FILE. */
int field_casts_add(struct field_casts *casts, const char *text, struct error *err);

/* Whether the cast is for this field. `event` is a full name, or NULL. */
bool field_cast_names(const struct field_cast *cast, const char *event, const char *field);

/* The last cast that names the field, which is the one that counts; or NULL. */
const struct field_cast *field_casts_find(const struct field_casts *casts, const char *event,
					  const char *field);

/*
 * Changes the integer fields, and arrays of them, that a cast names. A float becomes
 * PTD_FIELD_FLOAT, and an enum a string borrowed from `casts`, unless its value has no name.
 * `event` may be NULL. True if a cast named any field.
 */
bool field_casts_apply(const struct field_casts *casts, const char *event,
		       struct field_list *fields);

void field_casts_free(struct field_casts *casts);

#endif
