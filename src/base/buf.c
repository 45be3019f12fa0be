// SPDX-License-Identifier: GPL-2.0-only
#include "base/buf.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

void buf_free(struct buf *b)
{
	free(b->data);
	b->data = NULL;
	b->size = b->capacity = 0;
	b->failed = false;
}

void buf_fail(struct buf *b)
{
	buf_free(b);
	b->failed = true;
}

bool buf_grow(struct buf *b, size_t more)
{
	if (b->failed)
		return false;
	if (more < b->capacity - b->size)
		return true;

	size_t capacity = MAX(b->size + more + 256, 2 * b->capacity);
	char *data = more < SIZE_MAX / 4 ? realloc(b->data, capacity) : NULL;

	if (!data) {
		buf_fail(b);
		return false;
	}
	b->data = data;
	b->capacity = capacity;
	return true;
}

void buf_fill(struct buf *b, char c, size_t count)
{
	if (!buf_has_room(b, count))
		return;
	memset(b->data + b->size, c, count);
	b->size += count;
}

void buf_align_right(struct buf *b, size_t start, size_t width)
{
	size_t length = b->size - start;

	if (b->failed || length >= width || !buf_has_room(b, width))
		return;
	memmove(b->data + start + width - length, b->data + start, length);
	memset(b->data + start, ' ', width - length);
	b->size = start + width;
}

void buf_printf(struct buf *b, const char *format, ...)
{
	for (size_t wanted = 128; buf_has_room(b, wanted);) {
		size_t room = b->capacity - b->size;
		va_list args;

		va_start(args, format);
		int length = vsnprintf(b->data + b->size, room, format, args);
		va_end(args);
		if (length < 0)
			return;
		if ((size_t)length < room) {
			b->size += (size_t)length;
			return;
		}
		wanted = (size_t)length;
	}
}

const char *buf_string(struct buf *b)
{
	if (!buf_has_room(b, 1))
		return "";
	b->data[b->size] = '\0';
	return b->data;
}
