/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The packets that traces of probes and PEBS are nearly all made of, in one tight loop. Its plain
 * twin is the loop in scan.c, which takes over at anything else, and does all the work when
 * PTDUMP_SIMD=scalar.
 */
#ifndef PTD_INTEL_PT_SCAN_FAST_H
#define PTD_INTEL_PT_SCAN_FAST_H

#include "intel-pt/scan.h"

/* No block, gap or FUP is pending. Returns the first packet that it did not take. */
const u8 *scan_fast(struct packet_scan *scan, const u8 *at, const u8 *limit);

#endif
