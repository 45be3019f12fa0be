// SPDX-License-Identifier: GPL-2.0-only
#include "output/columns.h"

#include <string.h>

#include "base/bytes.h"
#include "data/recording.h"

static const struct known_column {
	const char *name;
	u64 bit;	    /* zero for a field of perf's that ptdump does not have */
	const char *advice; /* what to use in its place */
} known_columns[] = {
	{ "comm", COLUMN_COMM, NULL },
	{ "pid", COLUMN_PID, NULL },
	{ "tid", COLUMN_TID, NULL },
	{ "cpu", COLUMN_CPU, NULL },
	{ "misc", COLUMN_MISC, NULL },
	{ "tod", COLUMN_TOD, NULL },
	{ "time", COLUMN_TIME, NULL },
	{ "period", COLUMN_PERIOD, NULL },
	{ "event", COLUMN_EVENT, NULL },
	{ "flags", COLUMN_FLAGS, NULL },
	{ "trace", COLUMN_TRACE, NULL },
	{ "synth", COLUMN_SYNTH, NULL },
	{ "addr", COLUMN_ADDR, NULL },
	{ "ip", COLUMN_IP, NULL },
	{ "sym", COLUMN_SYM, NULL },
	{ "symoff", COLUMN_SYMOFF, NULL },
	{ "dso", COLUMN_DSO, NULL },
	{ "dsoff", COLUMN_DSOFF, NULL },
	{ "srcline", COLUMN_SRCLINE, NULL },
	{ "callindent", COLUMN_CALLINDENT, NULL },
	{ "insn", COLUMN_INSN, NULL },
	{ "insnlen", COLUMN_INSNLEN, NULL },
	{ "ipc", COLUMN_IPC, NULL },
	{ "data_src", COLUMN_DATA_SRC, NULL },
	{ "weight", COLUMN_WEIGHT, NULL },
	{ "ins_lat", COLUMN_INS_LAT, NULL },
	{ "retire_lat", COLUMN_RETIRE_LAT, NULL },
	{ "cgroup", COLUMN_CGROUP, NULL },
	{ "iregs", COLUMN_IREGS, NULL },
	{ "uregs", COLUMN_UREGS, NULL },
	{ "brstack", COLUMN_BRSTACK, NULL },
	{ "brstacksym", COLUMN_BRSTACKSYM, NULL },
	{ "brstackoff", COLUMN_BRSTACKOFF, NULL },
	{ "bpf-output", COLUMN_BPF_OUTPUT, NULL },
	{ "brstackinsn", COLUMN_BRSTACKINSN, NULL },
	{ "brstackinsnlen", COLUMN_BRSTACKINSNLEN, NULL },
	{ "phys_addr", COLUMN_PHYS_ADDR, NULL },
	{ "data_page_size", COLUMN_DATA_PAGE_SIZE, NULL },
	{ "code_page_size", COLUMN_CODE_PAGE_SIZE, NULL },
	{ "disasm", 0, "insn gives the bytes" },
	{ "brstackdisasm", 0, "brstackinsn gives the bytes" },
	{ "srccode", 0, "srcline gives the file and line" },
	{ "metric", 0, "period gives each counter's change" },
	{ "brcntr", 0, "ptdump dump shows the counters" },
	{ "machine_pid", 0, "ptdump does not tell guests apart" },
	{ "vcpu", 0, "ptdump does not tell guests apart" },
};

static const char *const class_names[CLASSES] = { "hw", "sw", "trace", "raw", "break", "synth" };

const char *column_name(size_t index)
{
	return known_columns[index].bit ? known_columns[index].name : NULL;
}

static const struct known_column *column_named(struct span name)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_columns); i++)
		if (span_equals(name, known_columns[i].name))
			return &known_columns[i];
	return NULL;
}

static int class_named(struct span name)
{
	for (int class = 0; class < CLASSES; class ++)
		if (span_equals(name, class_names[class]))
			return class;
	return -1;
}

/* A name with no sign starts from nothing, in place of the defaults. */
static int read_list(const char *list, u64 *added, u64 *removed, struct error *err)
{
	bool has_signs = false, has_bare = !*list;

	for (const char *next = list; *next; next += *next == ',') {
		char sign = (char)(*next == '+' || *next == '-' ? *next++ : 0);
		struct span name = { (const u8 *)next, strcspn(next, ",") };
		const struct known_column *column = column_named(name);

		if (!column)
			return error_fail(
				err, PTD_E_ARGUMENT,
				"-F: the field '%.*s' is not supported; ptdump script --help lists those that are",
				(int)name.size, next);
		if (!column->bit && sign != '-')
			return error_fail(
				err, PTD_E_ARGUMENT,
				"-F: %s is a field of perf script that ptdump does not have; %s",
				column->name, column->advice);
		*added = sign == '-' ? *added & ~column->bit : *added | column->bit;
		*removed |= sign == '-' ? column->bit : 0;
		*(sign ? &has_signs : &has_bare) = true;
		next += name.size;
	}
	if (has_signs && has_bare)
		return error_fail(err, PTD_E_ARGUMENT, "-F %s: give every field a + or -, or none",
				  list);
	if (has_bare)
		*removed = UINT64_MAX;
	return 0;
}

int columns_choose(struct column_choice *choice, const char *option, struct error *err)
{
	const char *colon = strchr(option, ':');
	int only =
		colon ? class_named((struct span){ (const u8 *)option, (size_t)(colon - option) })
		      : -1;
	u64 added = 0, removed = 0;

	if (colon && only < 0)
		return error_fail(err, PTD_E_ARGUMENT,
				  "-F %s: the type is one of hw, sw, trace, raw, break and synth",
				  option);

	int result = read_list(colon ? colon + 1 : option, &added, &removed, err);

	for (int class = 0; class < CLASSES && !result; class ++) {
		if (colon && class != only)
			continue;
		choice->added[class] = (choice->added[class] & ~removed) | added;
		choice->removed[class] |= removed;
	}
	return result;
}

static int read_wall_clock(struct column_choice *choice, const struct recording *recording,
			   struct error *err)
{
	struct field_list clock = { 0 };
	int result = 0;

	if (recording_feature_fields(recording, FEATURE_CLOCK_DATA, &clock))
		choice->wall_clock_offset = field_list_find(&clock, "wall_clock_ns")->value -
					    field_list_find(&clock, "clockid_time_ns")->value;
	else if (clock.failed)
		result = error_nomem(err);
	else
		result = error_fail(
			err, PTD_E_ARGUMENT,
			"-F tod: %s has no clock data; record with perf record -k CLOCK_MONOTONIC",
			recording->name);
	field_list_free(&clock);
	return result;
}

/* The code between two branches is known only if no branch between them was left out. */
static int check_branch_code(const struct recording *recording, struct error *err)
{
	const u64 some_kinds = PERF_SAMPLE_BRANCH_ANY_CALL | PERF_SAMPLE_BRANCH_ANY_RETURN |
			       PERF_SAMPLE_BRANCH_IND_CALL | PERF_SAMPLE_BRANCH_ABORT_TX |
			       PERF_SAMPLE_BRANCH_COND | PERF_SAMPLE_BRANCH_CALL_STACK |
			       PERF_SAMPLE_BRANCH_IND_JUMP | PERF_SAMPLE_BRANCH_CALL;

	if (recording->arch != ARCH_X86 && recording->arch != ARCH_UNKNOWN)
		return error_fail(
			err, PTD_E_ARGUMENT,
			"-F brstackinsn needs x86 code, and %s is from another architecture",
			recording->name);
	vec_for_each(attr, &recording->attrs) {
		const u64 kinds = (*attr)->wire.branch_sample_type;

		if (kinds & some_kinds && !(kinds & PERF_SAMPLE_BRANCH_ANY))
			return error_fail(
				err, PTD_E_ARGUMENT,
				"-F brstackinsn needs every branch, and %s has only some kinds; record with perf record -b",
				(*attr)->name);
	}
	return 0;
}

int columns_fit_recording(struct column_choice *choice, const struct recording *recording,
			  struct error *err)
{
	int result = columns_asked_for(choice, COLUMN_BRSTACKINSN | COLUMN_BRSTACKINSNLEN)
			     ? check_branch_code(recording, err)
			     : 0;

	if (!result && columns_asked_for(choice, COLUMN_TOD))
		result = read_wall_clock(choice, recording, err);
	return result;
}
