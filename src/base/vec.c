// SPDX-License-Identifier: GPL-2.0-only
#include "base/vec.h"

#include <string.h>

bool vec_grow(void *items, size_t *capacity, size_t wanted, size_t item_size)
{
	size_t count = MAX(wanted, MAX(2 * *capacity, 4));
	void *array;

	memcpy(&array, items, sizeof(array));
	array = reallocarray(array, count, item_size);
	if (!array)
		return false;
	memcpy(items, &array, sizeof(array));
	*capacity = count;
	return true;
}
