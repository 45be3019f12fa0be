// SPDX-License-Identifier: GPL-2.0-only
#include "base/simd.h"

#include <stdlib.h>
#include <string.h>

const struct simd *simd_select(void)
{
	const char *wanted = getenv("PTDUMP_SIMD");

	if (wanted && !strcmp(wanted, simd_scalar.name))
		return &simd_scalar;
#ifdef __x86_64__
	if (__builtin_cpu_supports("avx2"))
		return &simd_avx2;
#endif
	return &simd_scalar;
}
