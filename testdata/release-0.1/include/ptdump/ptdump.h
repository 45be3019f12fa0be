/* SPDX-License-Identifier: GPL-2.0-only */
/* All of libptdump. Start at session.h; build with `pkg-config --cflags --libs ptdump`. */
#ifndef PTDUMP_PTDUMP_H
#define PTDUMP_PTDUMP_H

#include <ptdump/error.h>
#include <ptdump/event.h>
#include <ptdump/field.h>
#include <ptdump/record.h>
#include <ptdump/registers.h>
#include <ptdump/session.h>
#include <ptdump/tool.h>
#include <ptdump/writer.h>

#endif
