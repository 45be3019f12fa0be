/* SPDX-License-Identifier: GPL-2.0-only */
/* The machine code at an address, as it was when an event happened. */
#ifndef PTD_EVENT_CODE_H
#define PTD_EVENT_CODE_H

#include "event/event.h"

/* Returns how many bytes there were, up to `size`. It costs a system call or more. */
size_t event_read_code(const struct ptd_event *event, u64 address, u8 *code, size_t size);

/* 32 in a 32-bit ELF file for i386, and else 64. */
unsigned int event_code_mode(const struct ptd_event *event, u64 address);

#endif
