/* SPDX-License-Identifier: GPL-2.0-only */
/* A growing array of any type; a zeroed one is empty. Growing moves the elements. */
#ifndef PTD_BASE_VEC_H
#define PTD_BASE_VEC_H

#include <stdlib.h>

#include "base/util.h"

#define VEC(type)                \
	struct {                 \
		type *items;     \
		size_t count;    \
		size_t capacity; \
	}

/* `items` is the address of the array pointer. False, with nothing changed, without memory. */
bool vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size);

/* Makes room for `more` elements. False if memory ran out. */
#define vec_reserve(vec, more)                               \
	(likely((vec)->capacity - (vec)->count >= (more)) || \
	 vec_grow(&(vec)->items, &(vec)->capacity, (vec)->count + (more), sizeof(*(vec)->items)))

/* Appends a value. False if memory ran out. */
#define vec_push(vec, ...) \
	(vec_reserve(vec, 1) && ((vec)->items[(vec)->count++] = (__VA_ARGS__), true))

#define vec_last(vec) (&(vec)->items[(vec)->count - 1])
#define vec_free(vec) (free((vec)->items), (vec)->items = NULL, (vec)->count = (vec)->capacity = 0)

#define vec_sort(vec, compare) \
	((vec)->count ? qsort((vec)->items, (vec)->count, sizeof(*(vec)->items), compare) : (void)0)

/* Declares `item` as a pointer to each element in turn. */
#define vec_for_each(item, vec)                              \
	for (__typeof__(*(vec)->items) *item = (vec)->items; \
	     item && item < (vec)->items + (vec)->count; item++)

#endif
