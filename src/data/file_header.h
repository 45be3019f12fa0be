/* SPDX-License-Identifier: GPL-2.0-only */
/* The header of a file-format recording, and the sections that it points to. */
#ifndef PTD_DATA_FILE_HEADER_H
#define PTD_DATA_FILE_HEADER_H

#include "data/recording.h"

/* Reads the attrs and features of the recording's first file, and finds its records. */
int file_header_read(struct recording *recording, struct error *err);

#endif
