/* SPDX-License-Identifier: GPL-2.0-only */
/* Intel PT for `dump` and `info`. */
#ifndef PTD_INTEL_PT_DUMP_DUMPER_H
#define PTD_INTEL_PT_DUMP_DUMPER_H

#include "aux/dumper.h"

extern const struct aux_dumper intel_pt_dumper;

#endif
