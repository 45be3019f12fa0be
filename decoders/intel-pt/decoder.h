/* SPDX-License-Identifier: GPL-2.0-only */
/* Intel PT as an AUX decoder. This is all that src/ knows of the folder. */
#ifndef PTD_INTEL_PT_DECODER_H
#define PTD_INTEL_PT_DECODER_H

#include "aux/decoder.h"

extern const struct aux_decoder intel_pt_decoder;

#endif
