// SPDX-License-Identifier: GPL-2.0-only
#include "probe/loader.h"

struct probe_loader loader_for(struct probe_set *set, struct error *err)
{
	return (struct probe_loader){
		.set = set,
		.parser = { .listed = true, .arena = &set->arena, .err = err },
	};
}

int loader_read(struct probe_loader *l, const char *origin, struct span text)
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

int loader_locate(struct probe_loader *l, int result)
{
	if (result != PTD_E_ARGUMENT)
		return result;

	struct error cause = *l->parser.err;
	struct span rest = l->text, line;
	unsigned int number = 0;

	while (span_take_line(&rest, &line, &number) &&
	       line.data + line.size < l->parser.fault.data)
		;
	return error_fail(l->parser.err, result, "%s:%u: %s", l->origin, MAX(number, 1),
			  cause.message);
}

static bool is_called(const struct pending_probe *entry, struct span group, struct span name)
{
	return span_equals(group, entry->probe.group) && span_equals(name, entry->probe.name);
}

/* The hash key of the name; after a collision, the next key that is free. */
static u64 name_key(const struct probe_loader *l, struct span group, struct span name)
{
	u64 key = hash_u64(hash_bytes(group.data, group.size)) ^ hash_bytes(name.data, name.size);
	const struct pending_probe *entry;

	while ((entry = idmap_get(&l->by_name, key)) && !is_called(entry, group, name))
		key++;
	return key;
}

struct pending_probe *loader_find(struct probe_loader *l, struct span group, struct span name)
{
	return idmap_get(&l->by_name, name_key(l, group, name));
}

struct pending_probe *loader_add(struct probe_loader *l, struct span group, struct span name)
{
	struct arena *arena = l->parser.arena;
	struct pending_probe *entry = arena_alloc(arena, sizeof(*entry));
	char *full_name = arena_alloc(arena, group.size + name.size + sizeof(":"));
	const char *group_copy = span_copy(arena, group);

	if (!entry || !full_name || !group_copy)
		return NULL;
	put_bytes(put_literal(put_bytes(full_name, group.data, group.size), ":"), name.data,
		  name.size);
	entry->order = l->pending.count;
	entry->probe = (struct probe){
		.id = PROBE_NO_ID,
		.group = group_copy,
		.name = full_name + group.size + 1,
		.full_name = full_name,
	};
	if (!vec_push(&l->pending, entry) ||
	    !idmap_put(&l->by_name, name_key(l, group, name), entry))
		return NULL;
	return entry;
}

static int add_site(struct probe_loader *l, struct span line, struct probe_site *site)
{
	const struct probe_def *def = &site->def;
	struct span group = span_of(def->group), name = span_of(def->event);
	struct pending_probe *entry = loader_find(l, group, name);

	if (!entry && !(entry = loader_add(l, group, name)))
		return error_nomem(l->parser.err);
	if (entry->order < l->known_before)
		return 0;
	if (entry->last_site && !probe_def_same_event(&entry->last_site->def, def))
		return parser_fail(&l->parser, line,
				   "%s was defined before, as another kind or with other arguments",
				   entry->probe.full_name);
	for (int version = 0; def->kind == PROBE_PTWRITE && version < PTW_VERSIONS; version++)
		ptw_stub_layout(def, (enum ptw_version)version, &site->stubs[version]);
	if (entry->last_site)
		entry->last_site->next = site;
	else
		entry->probe.sites = site;
	entry->last_site = site;
	entry->probe.kind = def->kind;
	return 0;
}

static int add_definition(struct probe_loader *l, struct span line)
{
	struct probe_site *site = arena_alloc(l->parser.arena, sizeof(*site));

	if (!site)
		return error_nomem(l->parser.err);

	int result = probe_def_parse(&l->parser, line, &site->def);

	if (result || !site->def.group || !*site->def.event)
		return result;
	if (!site->def.is_removal)
		return add_site(l, line, site);

	struct pending_probe *removed =
		loader_find(l, span_of(site->def.group), span_of(site->def.event));

	if (removed) {
		removed->probe.sites = removed->last_site = NULL;
		removed->probe.kind = PROBE_UNKNOWN;
	}
	return 0;
}

/* The kernel lists every dynamic event as KIND[NUMBER]:NAME, and then what it needs. */
static bool may_be_foreign(const struct probe_loader *l, struct span line)
{
	struct span kind, name;

	span_take_word(&line, &kind);
	return l->is_live || (span_split(&kind, ':', &name) && span_is_name(kind, "") &&
			      name.size && !span_equals(kind, "ptw"));
}

static int skip_line(struct probe_loader *l, struct span line)
{
	u64 key = hash_bytes(line.data, line.size);
	struct error note;

	if (idmap_get(&l->skipped, key))
		return 0;
	error_set(&note, "%s: skipping '%.*s': %s", l->origin, SPAN_ARG(line),
		  l->parser.err->message);

	const char *copy = span_copy(l->parser.arena, span_of(note.message));

	if (!copy || !idmap_put(&l->skipped, key, l) || !vec_push(&l->set->skipped, copy))
		return error_nomem(l->parser.err);
	return 0;
}

int loader_add_line(struct probe_loader *l, struct span line)
{
	int result = line_defines_probe(line) ? add_definition(l, line) : 0;

	return result == PTD_E_ARGUMENT && may_be_foreign(l, line) ? skip_line(l, line) : result;
}

static int set_id(struct probe_loader *l, struct pending_probe *entry, u32 id, struct span where)
{
	if (entry->probe.id != PROBE_NO_ID && entry->probe.id != id)
		return parser_fail(&l->parser, where, "%s has both id %u and id %u",
				   entry->probe.full_name, entry->probe.id, id);
	entry->probe.id = id;
	return 0;
}

int loader_set_id(struct probe_loader *l, struct pending_probe *entry, struct span text)
{
	u64 id;

	if (!span_to_u64(text, &id) || id > UINT16_MAX)
		return parser_fail(&l->parser, text, "'%.*s' is not an event id from 0 to 65535",
				   SPAN_ARG(text));
	return set_id(l, entry, (u32)id, text);
}

int loader_set_format(struct probe_loader *l, struct pending_probe *entry, struct span text)
{
	int result = probe_format_parse(&l->parser, text, &entry->format);

	entry->probe.format = entry->format.text;
	if (result || entry->format.id == PROBE_NO_ID)
		return result;
	return set_id(l, entry, entry->format.id, text);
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

static bool format_agrees(const struct pending_probe *entry)
{
	for (unsigned int i = 0; i < entry->format.arg_count; i++)
		if (entry->format.args[i].bits != entry->probe.args[i].bits)
			return false;
	return entry->format.arg_count == entry->probe.arg_count;
}

static int complete_probe(struct probe_loader *l, const char *origin, struct pending_probe *entry)
{
	struct probe *probe = &entry->probe;

	if (probe->kind == PROBE_UNKNOWN) {
		probe->arg_count = entry->format.arg_count;
		memcpy(probe->args, entry->format.args, sizeof(probe->args));
	}
	if (probe->kind != PROBE_PTWRITE)
		return 0;
	take_defined_args(probe);
	if (probe->format && !format_agrees(entry))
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

static int compare_pending(const void *left, const void *right)
{
	const struct pending_probe *a = *(struct pending_probe *const *)left,
				   *b = *(struct pending_probe *const *)right;

	return a->probe.id != b->probe.id ? COMPARE(a->probe.id, b->probe.id)
					  : COMPARE(a->order, b->order);
}

static bool is_probe(const struct pending_probe *entry)
{
	return entry->probe.sites || entry->format.is_probe;
}

static int check_pending(struct probe_loader *l, const char *origin)
{
	const struct probe *previous = NULL;

	vec_sort(&l->pending, compare_pending);
	vec_for_each(entry, &l->pending) {
		const struct probe *probe = &(*entry)->probe;

		if (!is_probe(*entry))
			continue;
		if (previous && probe->id != PROBE_NO_ID && probe->id == previous->id &&
		    strcmp(probe->full_name, previous->full_name) != 0)
			return error_fail(l->parser.err, PTD_E_ARGUMENT,
					  "%s: %s and %s both have id %u", origin,
					  previous->full_name, probe->full_name, probe->id);

		int result = complete_probe(l, origin, *entry);

		if (result)
			return result;
		previous = probe;
	}
	return 0;
}

static int commit(struct probe_loader *l)
{
	struct probe_set *set = l->set;

	vec_for_each(entry, &l->pending) {
		struct probe *probe = &(*entry)->probe;

		if (!is_probe(*entry) || probe_set_by_id(set, probe->id))
			continue;
		if (!vec_push(&set->probes, probe) ||
		    (probe->id != PROBE_NO_ID && !idmap_put(&set->by_id, probe->id, probe)))
			return error_nomem(l->parser.err);
	}
	return 0;
}

int loader_finish(struct probe_loader *l, const char *origin, int result)
{
	if (!result)
		result = check_pending(l, origin);
	if (!result)
		result = commit(l);
	vec_free(&l->pending);
	idmap_free(&l->by_name);
	idmap_free(&l->skipped);
	return result;
}
