/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Results and notices. A function that can fail returns zero or one of these negative codes,
 * and leaves a message on its handle. The library never prints or exits.
 */
#ifndef PTDUMP_ERROR_H
#define PTDUMP_ERROR_H

#ifdef __cplusplus
extern "C" {
#endif

enum ptd_error {
	PTD_E_NOMEM = -1,    /* out of memory */
	PTD_E_IO = -2,	     /* a system call failed */
	PTD_E_FORMAT = -3,   /* the input is not what it should be, and nothing could be read */
	PTD_E_LIMIT = -4,    /* the input is past a documented limit */
	PTD_E_ARGUMENT = -5, /* a bad option, argument or probe definition */
	PTD_E_DAMAGED = -6,  /* the input is damaged or unfinished; the rest was delivered */
	PTD_E_ABSENT = -7,   /* there is no such field, file or name */
};

enum ptd_notice_level {
	PTD_NOTICE_INFO,   /* worth knowing: a missing binary, loss that the kernel recorded */
	PTD_NOTICE_DAMAGE, /* part of the input could not be read */
};

/* Receives one line of printable text with no newline, valid during the call. */
typedef void ptd_notice_fn(void *ctx, enum ptd_notice_level level, const char *message);

/* A static description of an enum ptd_error. Never NULL. */
const char *ptd_strerror(int code);

#ifdef __cplusplus
}
#endif

#endif
