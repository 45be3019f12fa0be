// SPDX-License-Identifier: GPL-2.0-only
#include "events/itrace.h"

int itrace_parse(struct itrace *itrace, const char *letters, struct error *err)
{
	*itrace = (struct itrace){ 0 };
	for (const char *letter = letters && *letters ? letters : "ewo"; *letter; letter++) {
		switch (*letter) {
		case 'e':
			itrace->errors = true;
			break;
		case 'w':
			itrace->ptwrite = true;
			break;
		case 'o':
			itrace->pebs = true;
			break;
		case 'q':
			break;
		default:
			return error_fail(err, PTD_E_ARGUMENT,
					  "--itrace=%s: the letter '%c' is not supported", letters,
					  *letter);
		}
	}
	return 0;
}
