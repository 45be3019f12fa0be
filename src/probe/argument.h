/* SPDX-License-Identifier: GPL-2.0-only */
/* A fetch argument, [NAME=]FETCH[:TYPE], and its parser. */
#ifndef PTD_PROBE_ARGUMENT_H
#define PTD_PROBE_ARGUMENT_H

#include <ptdump/field.h>

#include "base/error.h"
#include "base/span.h"
#include "probe/registers.h"

#define FETCH_DEPTH_MAX 14 /* what fits the kernel's 16 fetch operations */
#define FETCH_ARRAY_MAX 64

enum probe_kind {
	PROBE_UNKNOWN, /* no definition says; as a context for arguments, it allows them all */
	PROBE_KPROBE,
	PROBE_UPROBE,
	PROBE_FPROBE,
	PROBE_TRACEPOINT,
	PROBE_EPROBE,
	PROBE_PTWRITE,
};

enum fetch_source {
	FETCH_OPAQUE,	     /* listed by a kernel whose grammar is newer than this one */
	FETCH_REGISTER,	     /* %REG */
	FETCH_STACK_POINTER, /* $stack */
	FETCH_STACK_SLOT,    /* $stackN */
	FETCH_ARGUMENT,	     /* $argN */
	FETCH_ALL_ARGUMENTS, /* $arg* */
	FETCH_RETVAL,	     /* $retval */
	FETCH_COMM,	     /* $comm */
	FETCH_IMMEDIATE,     /* \IMM */
	FETCH_TEXT,	     /* \"text" */
	FETCH_ADDRESS,	     /* @ADDR */
	FETCH_FILE_OFFSET,   /* @+OFFSET */
	FETCH_SYMBOL,	     /* @SYM[+-OFF] */
	FETCH_BTF,	     /* name, name->a.b, $retval->a */
	FETCH_EVENT_FIELD,   /* $field, in an event probe */
};

struct fetch_type {
	enum ptd_field_type field; /* unsigned, signed, hex, char or string */
	u8 size;		   /* in bytes; zero for a string */
	u8 count;		   /* of an array's elements; zero if it is not one */
	u8 bit_width;		   /* zero if it is not a bitfield */
	u8 bit_offset;
	bool given;   /* not the default */
	bool by_name; /* symbol, symstr, %pd and %pD, for which the kernel looks up a name */
};

struct probe_arg {
	const char *name; /* as given, or as the kernel would choose it */
	const char *body; /* FETCH[:TYPE] as written */
	bool named;
	enum fetch_source source;
	const struct ptd_register *reg; /* NULL if the architecture is unknown */
	u64 number;			/* the N, value, address or offset in the source */
	const char *text;		/* of FETCH_TEXT */
	unsigned int depth;		/* how many +OFF(...) surround the source */
	s64 offsets[FETCH_DEPTH_MAX];	/* innermost first */
	struct fetch_type type;
};

struct probe_parser {
	enum arch arch;	     /* ARCH_UNKNOWN accepts any register name */
	bool listed;	     /* the text is from a kernel's list: accept what that kernel did */
	struct arena *arena; /* holds all that is parsed */
	struct error *err;
	struct span fault;	      /* after PTD_E_ARGUMENT, the part of the text to blame */
	const char *unknown_function; /* after PTD_E_ARGUMENT, the name if no function has it */
};

#define parser_fail(parser, where, ...) \
	((parser)->fault = (where), error_fail((parser)->err, PTD_E_ARGUMENT, __VA_ARGS__))

/* The probe that an argument belongs to, and its position there. */
struct arg_context {
	enum probe_kind kind;
	bool is_return;
	bool inside_function; /* known to be past the function's first instruction */
	unsigned int index;   /* from 0 */
};

/* PTD_E_ARGUMENT if `word` is malformed, or not allowed in the context's kind of probe. */
int probe_arg_parse(struct probe_parser *parser, struct span word,
		    const struct arg_context *context, struct probe_arg *arg);

/* True if the value is read from memory. */
bool probe_arg_reads_memory(const struct probe_arg *arg);

/* "kprobe", "ptwrite probe" and so on. */
const char *probe_kind_name(enum probe_kind kind);

#endif
