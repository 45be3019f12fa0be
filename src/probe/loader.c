// SPDX-License-Identifier: GPL-2.0-only
#include "probe/loader.h"

struct loader loader_for(struct probe_set *set, struct error *err)
{
	return (struct loader){
		.set = set,
		.parser = { .listed = true, .arena = &set->arena, .err = err },
	};
}

int loader_read(struct loader *l, const char *origin, struct span text)
{
	l->origin = origin;
	l->text = text;
	if (span_has(text, '\0'))
		return error_fail(
			l->parser.err, PTD_E_ARGUMENT,
			"%s is binary or UTF-16; probe definitions are ASCII or UTF-8 text",
			origin);
	return 0;
}

int loader_locate(struct loader *l, int result)
{
	if (result != PTD_E_ARGUMENT)
		return result;

	struct error cause = *l->parser.err;
	struct span rest = l->text, line;
	unsigned int number = 0;

	while (scan_line(&rest, &line, &number) && line.data + line.size < l->parser.fault.data)
		;
	return error_fail(l->parser.err, result, "%s:%u: %s", l->origin, MAX(number, 1),
			  cause.message);
}

static bool is_called(const struct draft *draft, struct span group, struct span name)
{
	return span_equals(group, draft->probe.group) && span_equals(name, draft->probe.name);
}

/* The key under which the name is, or would go. */
static u64 name_key(const struct loader *l, struct span group, struct span name)
{
	u64 key = hash_u64(hash_bytes(group.data, group.size)) ^ hash_bytes(name.data, name.size);
	const struct draft *draft;

	while ((draft = idmap_get(&l->by_name, key)) && !is_called(draft, group, name))
		key++;
	return key;
}

struct draft *loader_find(struct loader *l, struct span group, struct span name)
{
	return idmap_get(&l->by_name, name_key(l, group, name));
}

struct draft *loader_add(struct loader *l, struct span group, struct span name)
{
	struct arena *arena = l->parser.arena;
	struct draft *draft = arena_alloc(arena, sizeof(*draft));
	char *full_name = arena_alloc(arena, group.size + name.size + sizeof(":"));
	const char *group_copy = span_copy(arena, group);

	if (!draft || !full_name || !group_copy)
		return NULL;
	put_bytes(put_literal(put_bytes(full_name, group.data, group.size), ":"), name.data,
		  name.size);
	draft->order = l->drafts.count;
	draft->probe = (struct probe){
		.id = PROBE_NO_ID,
		.group = group_copy,
		.name = full_name + group.size + 1,
		.full_name = full_name,
	};
	if (!vec_push(&l->drafts, draft) ||
	    !idmap_put(&l->by_name, name_key(l, group, name), draft))
		return NULL;
	return draft;
}

static int add_site(struct loader *l, struct span line, struct probe_site *site)
{
	const struct probe_def *def = &site->def;
	struct span group = span_of(def->group), name = span_of(def->event);
	struct draft *draft = loader_find(l, group, name);

	if (!draft && !(draft = loader_add(l, group, name)))
		return error_nomem(l->parser.err);
	if (draft->order < l->known_before)
		return 0;
	if (draft->last_site && !probe_def_same_event(&draft->last_site->def, def))
		return parser_fail(&l->parser, line,
				   "%s was defined before, as another kind or with other arguments",
				   draft->probe.full_name);
	for (int version = 0; def->kind == PROBE_PTWRITE && version < PTW_VERSIONS; version++)
		ptw_stub_layout(def, (enum ptw_version)version, &site->stubs[version]);
	if (draft->last_site)
		draft->last_site->next = site;
	else
		draft->probe.sites = site;
	draft->last_site = site;
	draft->probe.kind = def->kind;
	return 0;
}

int loader_add_line(struct loader *l, struct span line)
{
	if (!line_defines_probe(line))
		return 0;

	struct probe_site *site = arena_alloc(l->parser.arena, sizeof(*site));

	if (!site)
		return error_nomem(l->parser.err);

	int result = probe_def_parse(&l->parser, line, &site->def);

	if (result || !site->def.group || !*site->def.event)
		return result;
	if (!site->def.is_removal)
		return add_site(l, line, site);

	struct draft *removed = loader_find(l, span_of(site->def.group), span_of(site->def.event));

	if (removed) {
		removed->probe.sites = removed->last_site = NULL;
		removed->probe.kind = PROBE_UNKNOWN;
	}
	return 0;
}

static int set_id(struct loader *l, struct draft *draft, u32 id, struct span where)
{
	if (draft->probe.id != PROBE_NO_ID && draft->probe.id != id)
		return parser_fail(&l->parser, where, "%s has both id %u and id %u",
				   draft->probe.full_name, draft->probe.id, id);
	draft->probe.id = id;
	return 0;
}

int loader_set_id(struct loader *l, struct draft *draft, struct span text)
{
	u64 id;

	if (!span_to_u64(text, &id) || id > UINT16_MAX)
		return parser_fail(&l->parser, text, "'%.*s' is not an event id from 0 to 65535",
				   SPAN_ARG(text));
	return set_id(l, draft, (u32)id, text);
}

int loader_set_format(struct loader *l, struct draft *draft, struct span text)
{
	int result = probe_format_parse(&l->parser, text, &draft->format);

	draft->probe.format = draft->format.text;
	if (result || draft->format.id == PROBE_NO_ID)
		return result;
	return set_id(l, draft, draft->format.id, text);
}

static void take_defined_args(struct probe *probe)
{
	const struct probe_site *first = probe->sites;

	probe->arg_count = first->def.arg_count;
	for (unsigned int i = 0; i < probe->arg_count; i++) {
		const struct probe_arg *arg = &first->def.args[i];
		u8 payload_size = first->stubs[PTW_V2].words[1 + i].payload_size;

		for (const struct probe_site *site = first; site; site = site->next)
			if (site->stubs[PTW_V2].words[1 + i].payload_size != payload_size)
				payload_size = 0;
		probe->args[i] = (struct ptw_arg){ arg->name, arg->type.field,
						   (u8)(8 * arg->type.size), payload_size };
	}
}

static bool format_agrees(const struct draft *draft)
{
	for (unsigned int i = 0; i < draft->format.arg_count; i++)
		if (draft->format.args[i].bits != draft->probe.args[i].bits)
			return false;
	return draft->format.arg_count == draft->probe.arg_count;
}

static int complete_probe(struct loader *l, const char *origin, struct draft *draft)
{
	struct probe *probe = &draft->probe;

	if (probe->kind == PROBE_UNKNOWN) {
		probe->arg_count = draft->format.arg_count;
		memcpy(probe->args, draft->format.args, sizeof(probe->args));
	}
	if (probe->kind != PROBE_PTWRITE)
		return 0;
	take_defined_args(probe);
	if (probe->format && !format_agrees(draft))
		return error_fail(l->parser.err, PTD_E_ARGUMENT,
				  "%s: the format of %s has other arguments than its definition",
				  origin, probe->full_name);
	if (probe->format || probe->id == PROBE_NO_ID)
		return 0;

	struct buf text = { 0 };

	ptw_format_print(&text, probe);
	probe->format = text.failed ? NULL : arena_copy(l->parser.arena, text.data, text.size);
	buf_free(&text);
	return probe->format ? 0 : error_nomem(l->parser.err);
}

static int compare_drafts(const void *left, const void *right)
{
	const struct draft *a = *(struct draft *const *)left, *b = *(struct draft *const *)right;

	return a->probe.id != b->probe.id ? COMPARE(a->probe.id, b->probe.id)
					  : COMPARE(a->order, b->order);
}

static bool is_probe(const struct draft *draft)
{
	return draft->probe.sites || draft->format.is_probe;
}

static int check_drafts(struct loader *l, const char *origin)
{
	const struct probe *previous = NULL;

	vec_sort(&l->drafts, compare_drafts);
	vec_for_each(draft, &l->drafts) {
		const struct probe *probe = &(*draft)->probe;

		if (!is_probe(*draft))
			continue;
		if (previous && probe->id != PROBE_NO_ID && probe->id == previous->id &&
		    strcmp(probe->full_name, previous->full_name) != 0)
			return error_fail(l->parser.err, PTD_E_ARGUMENT,
					  "%s: %s and %s both have id %u", origin,
					  previous->full_name, probe->full_name, probe->id);

		int result = complete_probe(l, origin, *draft);

		if (result)
			return result;
		previous = probe;
	}
	return 0;
}

static int commit(struct loader *l)
{
	struct probe_set *set = l->set;

	vec_for_each(draft, &l->drafts) {
		struct probe *probe = &(*draft)->probe;

		if (!is_probe(*draft) || probe_set_by_id(set, probe->id))
			continue;
		if (!vec_push(&set->probes, probe) ||
		    (probe->id != PROBE_NO_ID && !idmap_put(&set->by_id, probe->id, probe)))
			return error_nomem(l->parser.err);
	}
	return 0;
}

int loader_finish(struct loader *l, const char *origin, int result)
{
	if (!result)
		result = check_drafts(l, origin);
	if (!result)
		result = commit(l);
	vec_free(&l->drafts);
	idmap_free(&l->by_name);
	return result;
}
