/* SPDX-License-Identifier: GPL-2.0-only */
/* --where: a condition on named values, in the syntax of the kernel's event filters. */
#ifndef PTD_VALUES_WHERE_H
#define PTD_VALUES_WHERE_H

#include "values/scope.h"

#define WHERE_DEPTH_MAX 100 /* of parentheses and ! */

struct where;

/* Fails with PTD_E_ARGUMENT or PTD_E_NOMEM. A NULL `text` gives NULL, which accepts all. */
int where_compile(struct where **where, const char *text, const struct value_scope *scope,
		  struct error *err);

/* For any thread. A subject that lacks a value on which the answer depends is not accepted. */
bool where_accepts(const struct where *where, const struct value_subject *subject);

/* The same for `subject->branch` alone, where that is an entry of a branch stack. */
bool where_accepts_entry(const struct where *where, const struct value_subject *subject);

void where_free(struct where *where);

#endif
