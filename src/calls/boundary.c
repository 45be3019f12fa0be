// SPDX-License-Identifier: GPL-2.0-only
#include "calls/boundary.h"

#include "session/loop.h"

/* A format is known by its key field, and by how its name starts. */
static const struct boundary_format {
	const char *prefix;
	const char *key;
	enum boundary_family family;
	bool is_exit;
} formats[] = {
	{ "", "__probe_ip", FAMILY_PROBE, false },
	{ "", "__probe_func", FAMILY_PROBE, true },
	{ "funcgraph_entry", "func", FAMILY_GRAPH, false },
	{ "fgraph_retaddr_entry", "func", FAMILY_GRAPH, false },
	{ "funcgraph_exit", "func", FAMILY_GRAPH, true },
	{ "sys_enter_", "__syscall_nr", FAMILY_SYSCALL, false },
	{ "sys_exit_", "__syscall_nr", FAMILY_SYSCALL, true },
	{ "sys_enter_", "nr", FAMILY_SYSCALL, false }, /* before Linux 4.6 */
	{ "sys_exit_", "nr", FAMILY_SYSCALL, true },
	{ "sys_enter", "id", FAMILY_SYSCALL, false },
	{ "sys_exit", "id", FAMILY_SYSCALL, true },
};

static struct span stem_of(const char *name, const struct boundary_format *format)
{
	static const char *const entry_endings[] = { "__entry", "_entry", NULL };
	static const char *const exit_endings[] = { "__return", "__exit", "_return",
						    "_exit",	"_ret",	  NULL };
	struct span stem = { (const u8 *)name + strlen(format->prefix),
			     strlen(name) - strlen(format->prefix) };

	if (format->family != FAMILY_PROBE)
		return stem;
	for (const char *const *ending = format->is_exit ? exit_endings : entry_endings; *ending;
	     ending++)
		if (stem.size > strlen(*ending) &&
		    !strcmp(name + stem.size - strlen(*ending), *ending))
			return (struct span){ stem.data, stem.size - strlen(*ending) };
	return stem;
}

static struct boundary classify(const struct event_type *type, const struct filter *filter)
{
	if (!type->tracepoint || !attr_samples(type->attr, PERF_SAMPLE_RAW))
		return (struct boundary){ 0 };

	const char *name = tracepoint_name(type->tracepoint);

	for (const struct boundary_format *format = formats; format < formats + ARRAY_SIZE(formats);
	     format++) {
		const struct tracepoint_field *key =
			tracepoint_find_field(type->tracepoint, format->key);

		if (key && !strncmp(name, format->prefix, strlen(format->prefix)))
			return (struct boundary){
				.type = type,
				.family = format->family,
				.key = key,
				.stem = stem_of(name, format),
				.bit = BIT(type->attr->index % 64),
				.is_exit = format->is_exit,
				.wanted = filter_accepts_event(filter, type->name),
			};
	}
	return (struct boundary){ 0 };
}

bool boundary_hides_field(const struct boundary *boundary, const char *name)
{
	static const char *const of_graph[] = { "func", "depth", "overrun", "calltime", "rettime" };
	const bool is_graph = boundary && boundary->family == FAMILY_GRAPH;

	for (size_t i = 0; is_graph && i < ARRAY_SIZE(of_graph); i++)
		if (!strcmp(name, of_graph[i]))
			return true;
	return !strncmp(name, "__probe_", strlen("__probe_")) || !strcmp(name, "__syscall_nr");
}

static u64 name_hash(const struct boundary *boundary, size_t length, bool is_exit)
{
	return hash_bytes(boundary->stem.data, length) + 2 * (u64)boundary->family + is_exit;
}

/* Names only say whether to wait for an exit. Which call an exit ends, its address says. */
static bool pair_by_name(struct boundaries *table)
{
	struct idmap names = { 0 };
	bool ok = true;

	vec_for_each(each, &table->by_attr)
		if (each->key)
			ok &= idmap_put(&names, name_hash(each, each->stem.size, each->is_exit),
					each);
	vec_for_each(each, &table->by_attr)
		each->is_paired =
			each->key &&
			(idmap_get(&names, name_hash(each, each->stem.size, !each->is_exit)) ||
			 idmap_get(&names, name_hash(each, 0, !each->is_exit)));
	idmap_free(&names);
	return ok;
}

static size_t unpaired_probes(const struct boundaries *table, bool is_exit)
{
	size_t count = 0;

	vec_for_each(each, &table->by_attr)
		count += each->key && each->family == FAMILY_PROBE && each->is_exit == is_exit &&
			 !each->is_paired;
	return count;
}

struct address_search {
	struct boundaries *table;
	struct idmap seen[2]; /* entries and exits, by address */
	size_t waiting;	      /* return probes that are not yet paired */
	struct error *err;
};

static int note_address(void *ctx, const struct ptd_record *record)
{
	struct address_search *search = ctx;
	struct sample sample;
	u64 address;

	if (!record_event_name(record) || !boundary_of(search->table, record->attr))
		return 0;

	struct boundary *one = &search->table->by_attr.items[record->attr->index];

	sample_parse(record, &sample);
	if (one->family != FAMILY_PROBE || !tracepoint_read(one->key, sample.raw, &address))
		return 0;
	one->hits++;
	if (!idmap_put(&search->seen[one->is_exit], address, one))
		return error_nomem(search->err);

	struct boundary *other = idmap_get(&search->seen[!one->is_exit], address);

	if (other) {
		search->waiting -= !(one->is_exit ? one : other)->is_paired;
		one->is_paired = other->is_paired = true;
	}
	return search->waiting ? 0 : LOOP_STOPPED;
}

/* Reads on until each return probe has been seen at the address of an entry probe. */
static int pair_by_address(struct boundaries *table, struct event_setup *setup)
{
	static const struct ptd_tool tool = { .sample = note_address };
	struct address_search search = { table, .waiting = unpaired_probes(table, true),
					 setup->err };
	int result = tool_run(setup->recording, &tool, &search, setup->err);

	idmap_for_each(slot, &search.seen[1])
		if (!((struct boundary *)slot->value)->is_paired &&
		    !idmap_put(&table->lone_exits, slot->key, slot->value))
			result = error_nomem(setup->err);
	idmap_free(&search.seen[0]);
	idmap_free(&search.seen[1]);
	return MIN(result, 0);
}

int boundaries_find(struct boundaries *table, struct event_setup *setup,
		    const struct filter *filter)
{
	int result = 0;

	vec_for_each(type, &setup->catalog.types)
		if (!vec_push(&table->by_attr, classify(*type, filter)))
			return error_nomem(setup->err);
	if (!pair_by_name(table))
		return error_nomem(setup->err);
	if (unpaired_probes(table, false) && unpaired_probes(table, true)) {
		result = recording_spool(setup->recording, setup->err);
		if (!result)
			result = pair_by_address(table, setup);
	}

	/*
	 * A return probe that never fired may belong to an entry that did so once, such as main's.
	 */
	bool has_silent_exit = false;

	vec_for_each(each, &table->by_attr)
		has_silent_exit |= each->key && each->family == FAMILY_PROBE && each->is_exit &&
				   !each->is_paired && !each->hits;
	vec_for_each(each, &table->by_attr) {
		each->is_paired |= each->key && each->family == FAMILY_PROBE && has_silent_exit &&
				   each->hits <= 1;
		table->paired += each->is_paired && !each->is_exit;
		table->has_raw_syscalls |=
			each->key && each->family == FAMILY_SYSCALL && !each->stem.size;
	}
	table->paired += table->lone_exits.count && unpaired_probes(table, false);
	return result;
}

void boundaries_free(struct boundaries *table)
{
	vec_free(&table->by_attr);
	idmap_free(&table->lone_exits);
}
