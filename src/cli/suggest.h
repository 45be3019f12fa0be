/* SPDX-License-Identifier: GPL-2.0-only */
/* Finds the name that a mistyped word was most likely meant to be. */
#ifndef PTD_CLI_SUGGEST_H
#define PTD_CLI_SUGGEST_H

#include <stddef.h>

struct suggestion {
	const char *word;
	size_t length;
	size_t distance;
	const char *best; /* NULL if no candidate is close */
};

/* The word ends at its NUL or at an '='. */
struct suggestion suggestion_for(const char *word);
void suggestion_consider(struct suggestion *suggestion, const char *candidate);

#endif
