/* SPDX-License-Identifier: GPL-2.0-only */
/* The kinds of AUX trace that can be decoded. */
#ifndef PTD_PIPELINE_AUX_DECODERS_H
#define PTD_PIPELINE_AUX_DECODERS_H

#include "aux/decoder.h"

/* By AUXTRACE_INFO, once the prelude has been read. NULL for no trace, or one of another kind. */
const struct aux_decoder *aux_decoder_of(const struct recording *recording);

#endif
