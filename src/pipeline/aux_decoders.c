// SPDX-License-Identifier: GPL-2.0-only
#include "pipeline/aux_decoders.h"

#include "intel-pt/decoder.h"

static const struct aux_decoder *const decoders[] = { &intel_pt_decoder };

const struct aux_decoder *aux_decoder_of(const struct recording *recording)
{
	for (size_t i = 0; i < ARRAY_SIZE(decoders); i++)
		if (decoders[i]->type == trace_type(recording))
			return decoders[i];
	return NULL;
}
