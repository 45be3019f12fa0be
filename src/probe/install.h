/* SPDX-License-Identifier: GPL-2.0-only */
/* Adds probes to the tracefs at `root`, and removes them. */
#ifndef PTD_PROBE_INSTALL_H
#define PTD_PROBE_INSTALL_H

#include "probe/probe_set.h"

/*
 * Adds all the definitions or none, reads them back, and enables the ptwrite probes.
 * PTD_E_ARGUMENT if a name is taken or the kernel refuses a line, with its reason.
 */
int probes_install(const char *root, const struct probe_def *defs, size_t count, struct error *err);

/* Disables the event and removes all its sites. */
int probe_uninstall(const char *root, const struct probe *probe, struct error *err);

#endif
