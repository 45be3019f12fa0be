// SPDX-License-Identifier: GPL-2.0-only
#include "cli/suggest.h"

#include <string.h>

#include "base/util.h"

#define WORD_MAX 128

struct suggestion suggestion_for(const char *word)
{
	size_t length = strcspn(word, "=");

	return (struct suggestion){ word, length, .distance = length < 4 ? 2 : 3 };
}

/* Insertions, deletions, replacements and swaps of neighbours. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	u8 cost[WORD_MAX + 1][WORD_MAX + 1];

	for (size_t i = 0; i <= a_length; i++) {
		for (size_t j = 0; j <= b_length; j++) {
			if (!i || !j) {
				cost[i][j] = (u8)(i + j);
				continue;
			}
			cost[i][j] = (u8)MIN(MIN(cost[i - 1][j], cost[i][j - 1]) + 1,
					     cost[i - 1][j - 1] + (a[i - 1] != b[j - 1]));
			if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
				cost[i][j] = (u8)MIN(cost[i][j], cost[i - 2][j - 2] + 1);
		}
	}
	return cost[a_length][b_length];
}

void suggestion_consider(struct suggestion *suggestion, const char *candidate)
{
	size_t length = strlen(candidate);

	if (length > WORD_MAX || suggestion->length > WORD_MAX ||
	    MAX(length, suggestion->length) - MIN(length, suggestion->length) >=
		    suggestion->distance)
		return;

	size_t distance = edit_distance(suggestion->word, suggestion->length, candidate, length);

	if (distance < suggestion->distance) {
		suggestion->distance = distance;
		suggestion->best = candidate;
	}
}
