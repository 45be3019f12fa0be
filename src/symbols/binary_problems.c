// SPDX-License-Identifier: GPL-2.0-only
/* The part of binaries.h that tells which binaries could not be used, and what that cost. */
#include "symbols/binary.h"

void binary_note_problem(struct binary *binary, const char *reason)
{
	binary->noted_problem = reason;
}

/* NULL if nothing was missed so far. */
static const char *binary_problem(const struct binary *binary)
{
	const struct loaded_symbols *symbols = binary->symbols;
	const struct loaded_code *code = binary->code;

	if (binary->key.kind == BINARY_KALLSYMS)
		return NULL;
	if (code && code->problem)
		return code->problem;
	return symbols && symbols->problem ? symbols->problem : binary->noted_problem;
}

static int compare_problems(const void *left, const void *right)
{
	const struct binary_problem *a = left, *b = right;

	return strcmp(a->name, b->name) ?:
		       memcmp(a->build_id.bytes, b->build_id.bytes, BUILD_ID_MAX) ?:
					   strcmp(a->reason, b->reason);
}

static int compare_weights(const void *left, const void *right)
{
	const struct binary_problem *a = left, *b = right;

	return COMPARE(b->cost, a->cost) ?: COMPARE(b->samples, a->samples) ?: compare_problems(a, b);
}

void binary_add_cost(struct binary *binary, u64 bytes)
{
	const struct loaded_code *code = binary->code;
	bool is_in_kernel = binary->key.kind == BINARY_MODULE || binary->key.kind == BINARY_KSYMBOL;

	/* The kernel's problem stands for all the code that a kcore would have. */
	if (is_in_kernel && code && !code->problem)
		binary = binary->set->kernel;
	binary->cost += bytes;
}

void binary_add_samples(struct binary *binary, u64 count)
{
	const struct loaded_symbols *symbols = binary->symbols;

	/* Most binaries are fine, and then no worker has to write to what the others read. */
	if (!symbols || symbols->problem)
		binary->samples += count;
}

/* Adds up the problems that read the same. They are sorted. Returns how many are left. */
static size_t merge_problems(struct binary_problem *problems, size_t count)
{
	size_t kept = 0;

	for (size_t i = 0; i < count; i++) {
		if (kept && !compare_problems(&problems[kept - 1], &problems[i])) {
			problems[kept - 1].cost += problems[i].cost;
			problems[kept - 1].samples += problems[i].samples;
		} else {
			problems[kept++] = problems[i];
		}
	}
	return kept;
}

static struct binary_problem problem_of(const struct binary *binary, const char *reason)
{
	const struct loaded_symbols *symbols = binary->symbols;

	return (struct binary_problem){ binary_name(binary), binary_build_id(binary), reason,
					binary->cost,
					symbols && symbols->problem ? binary->samples : 0 };
}

bool binaries_list_problems(const struct binaries *set,
			    void (*report)(void *ctx, const struct binary_problem *problem),
			    void *ctx)
{
	const struct binary_problem servers = { "DEBUGINFOD_URLS",
						.reason = debuginfod_problem(set->config.servers) };
	VEC(struct binary_problem) problems = { 0 };

	vec_for_each(binary, &set->all) {
		const char *reason = binary_problem(*binary);

		if (reason && !vec_push(&problems, problem_of(*binary, reason))) {
			vec_free(&problems);
			return false;
		}
	}
	vec_sort(&problems, compare_problems);
	problems.count = merge_problems(problems.items, problems.count);
	vec_sort(&problems, compare_weights);
	if (servers.reason)
		report(ctx, &servers);
	vec_for_each(problem, &problems)
		report(ctx, problem);
	vec_free(&problems);
	return true;
}
