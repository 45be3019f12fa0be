/* SPDX-License-Identifier: GPL-2.0-only */
/* One line of tracefs's dynamic_events, uprobe_events or kprobe_events: its parser and printer. */
#ifndef PTD_PROBE_DEFINITION_H
#define PTD_PROBE_DEFINITION_H

#include "base/buf.h"
#include "probe/argument.h"

#define PROBE_ARGS_MAX 128
#define PTW_ARGS_MAX 8
#define PTW_JUMP_SIZE 5 /* at the site, and back to it */
#define PTW_PAGE_SIZE 4096
#define PTW_MULTINOP_ALIGNMENT 8
#define PROBE_NAME_MAX 63

struct probe_def {
	enum probe_kind kind; /* PROBE_UNKNOWN in a removal */
	bool is_removal;      /* -:GROUP/EVENT */
	bool is_return;
	const char *group; /* NULL only in a removal from any group */
	const char *event; /* "" where only the kernel can tell, or for a whole group */

	/* A path, [MODULE:]SYMBOL, a tracepoint or GROUP.EVENT. NULL for a kernel address. */
	const char *target;
	u64 offset;	    /* in the file, from the symbol, or the kernel address */
	u64 ref_counter;    /* the file offset of an SDT semaphore, or zero */
	u32 max_active;	    /* zero for the default */
	bool nopace;	    /* a ptwrite probe without LFENCEs */
	bool multinop;	    /* a ptwrite probe on five one-byte NOPs */
	const char *filter; /* what follows "if" in an event probe, or NULL */

	unsigned int arg_count;
	struct probe_arg *args;
};

static inline bool ptw_jump_crosses_page(u64 offset)
{
	return offset % PTW_PAGE_SIZE > PTW_PAGE_SIZE - PTW_JUMP_SIZE;
}

/* Fills in default names. PTD_E_ARGUMENT sets parser->fault to a part of `line`. */
int probe_def_parse(struct probe_parser *parser, struct span line, struct probe_def *def);

/* These check a name, and copy it. */
int probe_parse_group(struct probe_parser *parser, struct span text, const char **group);
int probe_parse_event(struct probe_parser *parser, struct span text, const char **event);

/* True if they can be sites of one event: the kernel compares kinds, names and types. */
bool probe_def_same_event(const struct probe_def *a, const struct probe_def *b);

/* Appends the line, as perf probe spells it, without a newline. */
void probe_def_print(struct buf *out, const struct probe_def *def);

/* False for a comment, a synthetic event or a user event, which share the files with probes. */
bool line_defines_probe(struct span line);

#endif
