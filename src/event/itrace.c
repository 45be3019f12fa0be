// SPDX-License-Identifier: GPL-2.0-only
#include "event/itrace.h"

#include <stdlib.h>
#include <string.h>

#include "base/span.h"
#include "event/branch.h"

#define DEFAULT_PERIOD_NS 100000
#define DEFAULT_FRAMES 16
#define DEFAULT_LAST_BRANCHES 64

static bool take_number(const char **text, u64 *number)
{
	char *end;

	if (!is_digit(**text))
		return false;
	*number = strtoull(*text, &end, 10);
	*text = end;
	return true;
}

/* As in perf, a number without a unit is nanoseconds, and zero means every instruction. */
static bool take_period(struct itrace *itrace, const char **text)
{
	static const struct {
		const char *name;
		enum period_unit unit;
		u64 scale;
	} units[] = {
		{ "i", PERIOD_INSTRUCTIONS, 1 },       { "t", PERIOD_TICKS, 1 },
		{ "ms", PERIOD_NANOSECONDS, 1000000 }, { "us", PERIOD_NANOSECONDS, 1000 },
		{ "ns", PERIOD_NANOSECONDS, 1 },       { "", PERIOD_NANOSECONDS, 1 },
	};
	size_t i = 0;

	itrace->period = DEFAULT_PERIOD_NS;
	itrace->period_unit = PERIOD_NANOSECONDS;
	if (!take_number(text, &itrace->period))
		return true;
	while (strncmp(*text, units[i].name, strlen(units[i].name)) != 0)
		i++;
	*text += strlen(units[i].name);
	itrace->period_unit = itrace->period ? units[i].unit : PERIOD_INSTRUCTIONS;
	if (__builtin_mul_overflow(itrace->period, units[i].scale, &itrace->period))
		return false;
	itrace->period = MAX(itrace->period, 1);
	return true;
}

static bool take_size(const char **text, unsigned int *size, u64 number)
{
	take_number(text, &number);
	*size = (unsigned int)number;
	return number && number <= ITRACE_HISTORY_MAX;
}

/* Returns false if what follows the letter is out of range. */
static bool take_argument(struct itrace *itrace, char letter, const char **text)
{
	if (letter == 'g')
		return take_size(text, &itrace->frames, DEFAULT_FRAMES);
	if (letter == 'l')
		return take_size(text, &itrace->last_branches, DEFAULT_LAST_BRANCHES);
	if (letter == 'G')
		return take_size(text, &itrace->sample_frames, DEFAULT_FRAMES);
	if (letter == 'L')
		return take_size(text, &itrace->sample_branches, DEFAULT_LAST_BRANCHES);
	if (letter == 'q')
		itrace->quick = itrace->quick ? 2 : 1;
	return letter != 'i' || take_period(itrace, text);
}

int itrace_parse(struct itrace *itrace, const char *letters, const char *engine, struct error *err)
{
	static const char known[] = "bcrewoqpiglGLIxA";
	const char *next = letters && *letters ? letters : "ewo";
	bool given[128] = { 0 };

	*itrace = (struct itrace){ 0 };
	while (*next) {
		char letter = *next++;

		if (letter == ',' || letter == ' ')
			continue;
		if (!strchr(known, letter))
			return error_fail(
				err, PTD_E_ARGUMENT,
				"--itrace=%s: the letter '%c' is not supported; those that are: %s",
				letters, letter, known);
		if (!take_argument(itrace, letter, &next))
			return error_fail(err, PTD_E_ARGUMENT,
					  "--itrace=%s: the number after '%c' is out of range",
					  letters, letter);
		given[(u8)letter] = true;
	}
	itrace->errors = given['e'];
	itrace->ptwrite = given['w'];
	itrace->pebs = given['o'];
	itrace->power = given['p'];
	itrace->calls = given['c'];
	itrace->returns = given['r'];
	itrace->branches = given['b'] || given['c'] || given['r'];
	itrace->instructions = given['i'];
	itrace->transactions = given['x'];
	itrace->interrupts = given['I'];
	itrace->approximate = given['A'];
	itrace->walks = !given['q'] && (itrace->branches || itrace->instructions || given['I'] ||
					itrace_follows_calls(itrace) ||
					(given['e'] && !given['w'] && !given['o'] && !given['p']));
	itrace->engine = engine && !strcmp(engine, "libipt") ? ENGINE_LIBIPT : ENGINE_FAST;
	if (engine && itrace->engine == ENGINE_FAST && strcmp(engine, "fast") != 0)
		return error_fail(err, PTD_E_ARGUMENT, "--engine %s: it is fast or libipt", engine);
	return 0;
}

u32 itrace_branch_flags(const struct itrace *itrace)
{
	if (!itrace->calls && !itrace->returns)
		return itrace->branches ? BRANCH_TAKEN : 0;
	return (itrace->calls ? BRANCH_CALL | BRANCH_ASYNC | BRANCH_TRACE_END : 0) |
	       (itrace->returns ? BRANCH_RETURN | BRANCH_TRACE_BEGIN : 0);
}
