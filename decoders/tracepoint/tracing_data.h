/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * perf's tracing data: the formats of a recording's tracepoints, and the kernel's constant
 * strings. It can be read, added to and written again, by one thread at a time.
 */
#ifndef PTD_TRACEPOINT_TRACING_DATA_H
#define PTD_TRACEPOINT_TRACING_DATA_H

#include "tracepoint/tracepoint.h"

struct tracing_data;

/* With no formats, for payloads from a kernel of this kind. NULL if memory ran out. */
struct tracing_data *tracing_data_new(bool big_endian, unsigned int long_size);

/*
 * Reads a copy of `blob`, which starts at `file_offset` (for messages). Fails with PTD_E_FORMAT
 * or PTD_E_NOMEM and a NULL `*out`, or with PTD_E_DAMAGED and all that was whole in `*out`.
 */
int tracing_data_parse(struct span blob, u64 file_offset, struct tracing_data **out,
		       struct error *err);

/* Frees its tracepoints too. Accepts NULL. */
void tracing_data_free(struct tracing_data *data);

bool tracing_data_is_big_endian(const struct tracing_data *data);
bool tracing_data_has(const struct tracing_data *data, u64 id);

/*
 * The tracepoint whose id is an attr's `config`, compiled on first use. Fails with PTD_E_ABSENT,
 * PTD_E_FORMAT if its fields are malformed, or PTD_E_NOMEM.
 */
int tracing_data_find(struct tracing_data *data, u64 id, const struct tracepoint **out,
		      struct error *err);

/*
 * Adds a copy of a tracefs `format` file. It takes the place of an earlier one with its id, whose
 * tracepoint stays valid. `id` may be NULL. Fails with PTD_E_FORMAT or PTD_E_NOMEM.
 */
int tracing_data_add_format(struct tracing_data *data, const char *system, struct span text,
			    u64 *id, struct error *err);

/*
 * Adds a format that claims only the common fields, since perf refuses a tracepoint without one.
 * `event` is "system:name" if that is known, or NULL.
 */
int tracing_data_add_placeholder(struct tracing_data *data, u64 id, const char *event,
				 struct error *err);

/* The printk section: lines of `0xADDRESS : "text"`. Valid until `data` is freed. */
struct span tracing_data_printk(const struct tracing_data *data);
int tracing_data_set_printk(struct tracing_data *data, struct span text, struct error *err);

/*
 * Appends a blob, without padding. If `big_endian` is not the order of `data`, every payload
 * must go through tracepoint_swap().
 */
void tracing_data_write(const struct tracing_data *data, bool big_endian, struct buf *out);

#endif
