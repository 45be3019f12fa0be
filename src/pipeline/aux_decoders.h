/* SPDX-License-Identifier: GPL-2.0-only */
/* The kinds of AUX trace, and what reads each. */
#ifndef PTD_PIPELINE_AUX_DECODERS_H
#define PTD_PIPELINE_AUX_DECODERS_H

#include "aux/decoder.h"
#include "aux/dumper.h"

struct aux_kind {
	const char *name;		   /* NULL if the type is not known */
	const struct aux_decoder *decoder; /* NULL if it is not decoded, as is the next */
	const struct aux_dumper *dumper;
};

/* By the type in AUXTRACE_INFO. Never NULL. */
const struct aux_kind *aux_kind_of(u32 type);

/* Once the prelude has been read. NULL for no trace, or one that is not decoded. */
static inline const struct aux_decoder *aux_decoder_of(const struct recording *recording)
{
	return aux_kind_of(trace_type(recording))->decoder;
}

#endif
