/* SPDX-License-Identifier: GPL-2.0-only */
/* The former names of two functions in tokens.h, which events/embedded_probes.c still uses. */
#include "probe/tokens.h"

#define scan_line span_take_line
#define scan_prefix span_take_prefix
