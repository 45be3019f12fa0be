// SPDX-License-Identifier: GPL-2.0-only
#include "symbols/demangle.h"

#include <errno.h>
#include <libiberty/demangle.h>
#include <setjmp.h>
#include <stdlib.h>

/* Back references let a short name expand exponentially. */
#define DEMANGLED_MAX (64 * KIB)

typedef int demangler_fn(const char *name, int options, demangle_callbackref emit, void *ctx);

struct demangle_output {
	struct buf *out;
	size_t room;
	jmp_buf too_long; /* the only way to stop a demangler, whose state is on the stack */
};

static void emit(const char *text, size_t size, void *ctx)
{
	struct demangle_output *output = ctx;

	if (size > output->room)
		longjmp(output->too_long, 1);
	output->room -= size;
	buf_append(output->out, text, size);
}

static NOINLINE bool run_libiberty(demangler_fn *demangler, const char *name, int options,
				   struct demangle_output *output)
{
	if (setjmp(output->too_long))
		return false;
	errno = 0;

	bool demangled = demangler(name, options, emit, output);

	/* Only Rust's Punycode allocates, and errno is the only sign of its failure. */
	if (errno == ENOMEM)
		buf_fail(output->out);
	return demangled;
}

/* Returns the end of what it wrote. */
static char *put_utf8(char *to, u32 code)
{
	static const u8 lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	unsigned int more = (code >= 0x80) + (code >= 0x800) + (code >= 0x10000);

	*to++ = (char)(lead[more] | code >> 6 * more);
	while (more--)
		*to++ = (char)(0x80 | (code >> 6 * more & 0x3f));
	return to;
}

/* The character for an escape such as "$LT$" or "$uf6$", and its `length`. Zero if it is none. */
static u32 rust_escape(const char *at, size_t *length)
{
	static const char *const named[] = { "@$SP$", "*$BP$", "&$RF$", "<$LT$",
					     ">$GT$", "($LP$", ")$RP$", ",$C$" };

	for (size_t i = 0; i < ARRAY_SIZE(named); i++) {
		*length = strlen(named[i] + 1);
		if (!strncmp(at, named[i] + 1, *length))
			return (u8)named[i][0];
	}

	size_t digits = strncmp(at, "$u", 2) ? 0 : strspn(at + 2, "0123456789abcdef");
	u64 code = digits && at[2 + digits] == '$' ? strtoul(at + 2, NULL, 16) : 0;
	bool is_control = code < ' ' || (code >= 0x7f && code < 0xa0);

	*length = digits + strlen("$u$");
	return is_control || code > 0x10ffff || code >> 11 == 0x1b ? 0 : (u32)code;
}

/* libiberty leaves an identifier escaped from its first character beyond ASCII. */
static void finish_rust_escapes(struct buf *out, size_t start)
{
	buf_putc(out, '\0');
	if (out->failed)
		return;

	char *to = strchrnul(out->data + start, '$');
	size_t length;

	for (const char *at = to; *at;) {
		u32 code = *at == '$' ? rust_escape(at, &length) : 0;

		if (code) {
			to = put_utf8(to, code);
			at += length;
		} else if (at[0] == '.' && at[1] == '.') {
			to = mempcpy(to, "::", 2);
			at += 2;
		} else {
			*to++ = *at++;
		}
	}
	out->size = (size_t)(to - out->data);
}

static bool demangle_rust(struct buf *out, const char *name, int options UNUSED)
{
	struct demangle_output output = { .out = out, .room = DEMANGLED_MAX };
	size_t start = out->size;

	if (name[0] != '_' || !run_libiberty(rust_demangle_callback, name, DMGL_NO_OPTS, &output))
		return false;
	if (name[1] == 'Z')
		finish_rust_escapes(out, start);
	return true;
}

static bool demangle_cxx(struct buf *out, const char *name, int options)
{
	struct demangle_output output = { .out = out, .room = DEMANGLED_MAX };

	return name[0] == '_' && run_libiberty(cplus_demangle_v3_callback, name, options, &output);
}

/* "camlList__$40_12" is "List.@_12". */
static bool demangle_ocaml(struct buf *out, const char *name, int options UNUSED)
{
	const size_t prefix = strlen("caml");

	if (strncmp(name, "caml", prefix) != 0 || name[prefix] < 'A' || name[prefix] > 'Z')
		return false;
	for (const char *at = name + prefix; *at;) {
		if (at[0] == '_' && at[1] == '_') {
			buf_putc(out, '.');
			at += 2;
		} else if (at[0] == '$' && strspn(at + 1, "0123456789abcdefABCDEF") >= 2 &&
			   (at[1] != '0' || at[2] != '0')) {
			buf_putc(out, (char)strtol((char[]){ at[1], at[2], '\0' }, NULL, 16));
			at += 3;
		} else {
			buf_putc(out, *at++);
		}
	}
	return true;
}

/* One type of a JVM descriptor, such as "[I" or "Ljava/io/File;". Returns the rest, or NULL. */
static const char *put_java_type(struct buf *out, const char *type)
{
	static const char letters[] = "BCDFIJSVZ";
	static const char *const primitives[] = { "byte", "char",  "double", "float",  "int",
						  "long", "short", "void",   "boolean" };
	size_t dimensions = strspn(type, "[");

	type += dimensions;

	const char *letter = *type ? strchr(letters, *type) : NULL;

	if (letter) {
		buf_puts(out, primitives[letter - letters]);
	} else if (*type == 'L' && type[strcspn(type, ";()")] == ';') {
		while (*++type != ';')
			buf_putc(out, (char)(*type == '/' ? '.' : *type));
	} else {
		return NULL;
	}
	while (dimensions--)
		buf_puts(out, "[]");
	return type + 1;
}

/* "Lorg/A;run(I[J)V" is "org.A.run(int, long[])". */
static bool demangle_java(struct buf *out, const char *name, int options UNUSED)
{
	const char *method = name[0] == 'L' ? put_java_type(out, name) : NULL;
	const char *at = method ? strchr(method, '(') : NULL;

	if (!at)
		return false;
	at++;
	buf_putc(out, '.');
	buf_append(out, method, (size_t)(at - method));
	while (*at != ')') {
		at = put_java_type(out, at);
		if (!at)
			return false;
		if (*at != ')')
			buf_puts(out, ", ");
	}
	buf_putc(out, ')');
	return true;
}

static void demangle(struct buf *out, const char *name, int cxx_options)
{
	/* Rust comes first, because its older names are valid C++ too. */
	static bool (*const languages[])(struct buf *, const char *,
					 int) = { demangle_rust, demangle_cxx, demangle_ocaml,
						  demangle_java };
	size_t start = out->size;

	for (size_t i = 0; i < ARRAY_SIZE(languages); i++) {
		if (languages[i](out, name, cxx_options) || out->failed)
			return;
		out->size = start;
	}
	buf_puts(out, name);
}

void buf_demangle(struct buf *out, const char *name)
{
	demangle(out, name, DMGL_NO_OPTS);
}

void buf_demangle_signature(struct buf *out, const char *name)
{
	demangle(out, name, DMGL_PARAMS | DMGL_ANSI | DMGL_RET_DROP);
}
