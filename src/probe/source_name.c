// SPDX-License-Identifier: GPL-2.0-only
#include "probe/source_name.h"

#include <fnmatch.h>

#define GLOB_PART_MAX 256
#define SELF_TYPE_DEPTH_MAX 4

/* Takes "operator<<" and the like. In operator+8 and operator%return it is a C name. */
static bool take_operator(struct span *text)
{
	static const char symbols[] =
		"<=> <<= >>= ->* () [] << >> <= >= == != && || ++ -- -> += -= "
		"*= /= %= ^= &= |= + - * / % ^ & | ~ ! = < > ,";
	struct span rest = *text, list = span_of(symbols), symbol;

	if (!span_take_prefix(&rest, "operator"))
		return false;
	if (span_take_prefix(&rest, " new") || span_take_prefix(&rest, " delete")) {
		span_take_prefix(&rest, "[]");
	} else {
		do {
			if (!span_take_word(&list, &symbol))
				return false;
		} while (symbol.size > rest.size ||
			 memcmp(rest.data, symbol.data, symbol.size) != 0);
		rest = span_after(rest, symbol.size);
	}
	if (rest.size && is_word_char((char)rest.data[0]))
		return false;
	*text = rest;
	return true;
}

/* Takes a word, an operator's name, "::", "->", a quoted character or one character. */
static void take_token(struct span *text)
{
	size_t size = 0;

	if (take_operator(text) || span_take_prefix(text, "::") || span_take_prefix(text, "->"))
		return;
	while (size < text->size && is_word_char((char)text->data[size]))
		size++;
	if (!size)
		size = text->size > 1 && text->data[0] == '\\' ? 2 : 1;
	*text = span_after(*text, size);
}

/* Takes one token; or, at an opening bracket, all up to the one that closes it. */
static struct span take_group(struct span *text)
{
	const u8 *start = text->data;
	size_t depth = 0;

	do {
		if (span_has(span_of("<([{"), (char)text->data[0]))
			depth++;
		else if (depth && span_has(span_of(">)]}"), (char)text->data[0]))
			depth--;
		take_token(text);
	} while (depth && text->size);
	return (struct span){ start, (size_t)(text->data - start) };
}

struct span span_take_name(struct span *text, const char *stops)
{
	const u8 *start = text->data;

	while (text->size &&
	       (!span_has(span_of(stops), (char)text->data[0]) || span_starts_with(*text, "::")))
		take_group(text);
	return (struct span){ start, (size_t)(text->data - start) };
}

/* Takes up to the first `separator` outside brackets, and drops that. */
static struct span take_until_separator(struct span *text, const char *separator)
{
	struct span taken = { text->data, 0 };

	while (text->size && !span_take_prefix(text, separator))
		taken.size += take_group(text).size;
	return taken;
}

bool name_has_wildcard(const char *name)
{
	struct span rest = span_of(name);

	while (span_take_name(&rest, "*?["), span_starts_with(rest, "[abi:"))
		take_group(&rest);
	return rest.size;
}

static void split_name(struct span text, bool by_trait, int depth, struct source_name *name);

/* Rust's <Type>, <Type as Trait>, <impl Type> and <impl Trait for Type> replace the scopes. */
static void split_self_type(struct span text, bool by_trait, int depth, struct source_name *name)
{
	struct span type, trait;

	span_take_prefix(&text, "<");
	span_strip_suffix(&text, ">");
	if (span_take_prefix(&text, "impl ")) {
		trait = take_until_separator(&text, " for ");
		type = text.size ? text : trait;
		trait.size = text.size ? trait.size : 0;
	} else {
		type = take_until_separator(&text, " as ");
		trait = text;
	}
	name->count = 0;
	split_name(by_trait && trait.size ? trait : type, by_trait, depth + 1, name);
	while (trait.size) {
		struct span part = take_until_separator(&trait, "::");

		name->trait = span_take_name(&part, "<");
	}
}

static void add_part(struct span text, struct source_name *name)
{
	struct name_part *part = &name->parts[name->count++];

	*part = (struct name_part){ .name = span_trim(span_take_name(&text, "<(")) };

	const u8 *tag = memmem(part->name.data, part->name.size, "[abi:", strlen("[abi:"));

	if (tag)
		part->name.size = (size_t)(tag - part->name.data);
	if (span_starts_with(text, "<"))
		part->arguments = take_group(&text);
	span_take_name(&text, "(");
	name->parameters = text;
}

static void split_name(struct span text, bool by_trait, int depth, struct source_name *name)
{
	while (text.size) {
		struct span part = take_until_separator(&text, "::");

		if (!part.size || span_equals(part, "(anonymous namespace)"))
			continue;
		if (name->count == NAME_PARTS_MAX || depth > SELF_TYPE_DEPTH_MAX) {
			name->count = 0;
			return;
		}
		if (part.data[0] != '<')
			add_part(part, name);
		else if (name->count && !span_starts_with(part, "<impl "))
			name->parts[name->count - 1].arguments = part;
		else
			split_self_type(part, by_trait, depth, name);
	}
}

static void parse_name(const char *text, bool by_trait, struct source_name *name)
{
	name->count = 0;
	name->parameters = name->trait = span_of("");
	split_name(span_of(text), by_trait, 0, name);
}

struct span name_last_part(const char *name)
{
	struct source_name parsed;

	parse_name(name, false, &parsed);
	return parsed.count ? parsed.parts[parsed.count - 1].name : span_of(name);
}

struct name_pattern name_pattern_for(const char *text)
{
	struct name_pattern pattern = { .text = text,
					.has_wildcard = name_has_wildcard(text),
					.is_absolute = span_starts_with(span_of(text), "::") };

	parse_name(text, false, &pattern.name);
	return pattern;
}

static u64 namespace_key(struct span parent, struct span name)
{
	return hash_u64(hash_bytes(parent.data, parent.size)) ^ hash_bytes(name.data, name.size);
}

bool name_pattern_add_inline(struct name_pattern *pattern, const char *parent, const char *name)
{
	return idmap_put(&pattern->inline_namespaces, namespace_key(span_of(parent), span_of(name)),
			 pattern);
}

/* Those of libstdc++ and libc++ are known even without debug information. */
static bool is_inline_namespace(const struct name_pattern *pattern, const struct source_name *name,
				unsigned int index)
{
	struct span own = name->parts[index].name;
	struct span parent = index ? name->parts[index - 1].name : span_of("");

	return span_equals(own, "__cxx11") || span_equals(own, "_V2") || span_equals(own, "__1") ||
	       idmap_get(&pattern->inline_namespaces, namespace_key(parent, own));
}

/* The next token of a list of types that is not a space, a scope or "const". Empty at the end. */
static struct span next_type_token(struct span *text, unsigned int *consts)
{
	while (text->size) {
		struct span token = *text;

		take_token(text);
		token.size -= text->size;
		if (span_equals(token, "const"))
			++*consts;
		else if (!span_equals(token, " ") &&
			 !(is_word_char((char)token.data[0]) && span_take_prefix(text, "::")))
			return token;
	}
	return *text;
}

/* A demangler writes "ns::T const&" where the source may have "const T &". */
static bool same_types(struct span a, struct span b)
{
	unsigned int a_consts = 0, b_consts = 0;

	for (;;) {
		struct span token = next_type_token(&a, &a_consts);

		if (!span_same(token, next_type_token(&b, &b_consts)))
			return false;
		if (!token.size || span_equals(token, ",")) {
			if (a_consts != b_consts)
				return false;
			if (!token.size)
				return true;
		}
	}
}

static bool parameters_match(struct span wanted, struct span found)
{
	if (!wanted.size || !found.size)
		return !wanted.size;

	struct span wanted_list = take_group(&wanted), found_list = take_group(&found);

	if (span_equals(wanted_list, "(void)"))
		wanted_list = span_of("()");
	return same_types(wanted_list, found_list) &&
	       (!span_starts_with(span_trim(wanted), "const") ||
		span_starts_with(span_trim(found), "const"));
}

static bool name_part_matches(const struct name_pattern *pattern, struct span wanted,
			      struct span found)
{
	char glob[GLOB_PART_MAX], text[GLOB_PART_MAX];

	if (!pattern->has_wildcard || wanted.size >= sizeof(glob) || found.size >= sizeof(text))
		return span_same(wanted, found);
	*put_bytes(glob, wanted.data, wanted.size) = '\0';
	*put_bytes(text, found.data, found.size) = '\0';
	return !fnmatch(glob, text, 0);
}

bool name_pattern_ends_in(const struct name_pattern *pattern, const char *name)
{
	if (!pattern->name.count)
		return false;

	struct span wanted = pattern->name.parts[pattern->name.count - 1].name;

	/* Nearly all names fail here, before they are parsed. */
	if (!pattern->has_wildcard && strncmp(name, (const char *)wanted.data, wanted.size) != 0)
		return false;
	return name_part_matches(pattern, wanted, name_last_part(name));
}

static enum name_match match_parts(const struct name_pattern *pattern,
				   const struct source_name *found)
{
	const struct source_name *wanted = &pattern->name;
	unsigned int left = wanted->count;

	if (!left || !parameters_match(wanted->parameters, found->parameters) ||
	    (wanted->trait.size && !span_same(wanted->trait, found->trait)))
		return NAME_DIFFERS;
	for (unsigned int i = found->count; i--;) {
		const struct name_part *part = left ? &wanted->parts[left - 1] : NULL;

		if (part && name_part_matches(pattern, part->name, found->parts[i].name) &&
		    (!part->arguments.size ||
		     same_types(part->arguments, found->parts[i].arguments)))
			left--;
		else if (i + 1 == found->count || !is_inline_namespace(pattern, found, i))
			return left || pattern->is_absolute ? NAME_DIFFERS : NAME_ENDS_ALIKE;
	}
	return left ? NAME_DIFFERS : NAME_MATCHES;
}

enum name_match name_pattern_match(const struct name_pattern *pattern, const char *demangled)
{
	struct source_name found;

	if (pattern->has_wildcard ? !fnmatch(pattern->text, demangled, 0)
				  : !strcmp(pattern->text, demangled))
		return NAME_MATCHES;
	parse_name(demangled, false, &found);

	enum name_match by_type = match_parts(pattern, &found);

	if (by_type != NAME_DIFFERS || !found.trait.size || pattern->name.trait.size)
		return by_type;
	parse_name(demangled, true, &found);
	return match_parts(pattern, &found);
}
