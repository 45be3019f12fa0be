// SPDX-License-Identifier: GPL-2.0-only
#include "data/feature.h"

#include "data/attr.h"

static void walk_string(struct walk *w, const char *name)
{
	walk_field(w, name, walk_count(w, sizeof(u32)), PTD_FIELD_STRING);
}

static void walk_strings(struct walk *w, const char *name)
{
	u64 count = walk_count(w, sizeof(u32));
	size_t array = walk_mark(w);

	for (u64 i = 0; i < count && !w->in.overran; i++)
		walk_string(w, NULL);
	walk_group(w, array, name, PTD_FIELD_ARRAY);
}

static void walk_list(struct walk *w, const char *name, walk_fn *element)
{
	walk_structs(w, name, walk_count(w, sizeof(u32)), element);
}

/* Tracing data states its own byte order. */
static void tracing_data(struct walk *w)
{
	cursor_take(&w->in, cursor_left(&w->in));
}

static void nothing(struct walk *w UNUSED)
{
}

static void text(struct walk *w)
{
	if (cursor_left(&w->in))
		walk_string(w, "text");
}

static void number32(struct walk *w)
{
	walk_u32(w, "value");
}

static void number64(struct walk *w)
{
	walk_u64(w, "value");
}

static void walk_build_id(struct walk *w)
{
	walk_wire_build_id(w);
	walk_rest(w, "filename", PTD_FIELD_STRING);
}

static void build_ids(struct walk *w)
{
	size_t array = walk_mark(w);

	while (cursor_left(&w->in)) {
		size_t members = walk_mark(w);

		walk_wire_header(w);
		walk_within(w, (u64)walk_last(w, header, size) - RECORD_HEADER_SIZE, walk_build_id);
		walk_group(w, members, NULL, PTD_FIELD_STRUCT);
	}
	walk_group(w, array, "build_ids", PTD_FIELD_ARRAY);
}

static void cpu_counts(struct walk *w)
{
	walk_u32(w, "available");
	walk_u32(w, "online");
}

static void command_line(struct walk *w)
{
	walk_strings(w, "argv");
}

static void event_descriptions(struct walk *w)
{
	u64 count = walk_count(w, sizeof(u32)), attr_size = walk_count(w, sizeof(u32));
	size_t array = walk_mark(w);

	for (u64 i = 0; i < count && !w->in.overran; i++) {
		size_t members = walk_mark(w);

		walk_within(w, attr_size, walk_attr);

		u64 ids = walk_count(w, sizeof(u32));

		walk_string(w, "name");
		walk_numbers(w, "ids", ids, sizeof(u64), PTD_FIELD_UNSIGNED);
		walk_group(w, members, NULL, PTD_FIELD_STRUCT);
	}
	walk_group(w, array, "events", PTD_FIELD_ARRAY);
}

static void cpu_place(struct walk *w)
{
	walk_field(w, "core_id", sizeof(u32), PTD_FIELD_SIGNED);
	walk_field(w, "socket_id", sizeof(u32), PTD_FIELD_SIGNED);
}

/* Each release of perf that knew more appended it. */
static void cpu_topology(struct walk *w)
{
	walk_strings(w, "sibling_sockets");
	walk_strings(w, "sibling_threads");
	if (!w->cpu_count)
		walk_opaque(w);
	if (cursor_left(&w->in) >= sizeof(u64))
		walk_structs(w, "cpus", w->cpu_count, cpu_place);
	if (cursor_left(&w->in) < sizeof(u64))
		return;
	walk_strings(w, "sibling_dies");
	walk_numbers(w, "die_ids", w->cpu_count, sizeof(u32), PTD_FIELD_SIGNED);
}

static void numa_node(struct walk *w)
{
	walk_u32(w, "node");
	walk_u64(w, "mem_total");
	walk_u64(w, "mem_free");
	walk_string(w, "cpus");
}

static void pmu_mapping(struct walk *w)
{
	walk_u32(w, "type");
	walk_string(w, "name");
}

static void group(struct walk *w)
{
	walk_string(w, "name");
	walk_u32(w, "leader_idx");
	walk_u32(w, "nr_members");
}

static void auxtrace_index(struct walk *w)
{
	walk_structs(w, "entries", walk_count(w, sizeof(u64)), walk_wire_section);
}

static void cache(struct walk *w)
{
	walk_u32(w, "level");
	walk_u32(w, "line_size");
	walk_u32(w, "sets");
	walk_u32(w, "ways");
	walk_string(w, "type");
	walk_string(w, "size");
	walk_string(w, "map");
}

static void caches(struct walk *w)
{
	walk_u32(w, "version");
	walk_list(w, "caches", cache);
}

static void sample_time(struct walk *w)
{
	walk_u64(w, "first");
	walk_u64(w, "last");
}

static void memory_node(struct walk *w)
{
	walk_u64(w, "node");
	walk_u64(w, "size");

	u64 bits = walk_count(w, sizeof(u64));

	walk_numbers(w, "blocks", bits / 64 + (bits % 64 != 0), sizeof(u64), PTD_FIELD_HEX);
}

static void memory_topology(struct walk *w)
{
	walk_u64(w, "version");
	walk_u64(w, "block_size");
	walk_structs(w, "nodes", walk_count(w, sizeof(u64)), memory_node);
}

/* The BPF features are kernel structures; only their count has a layout of perf's. */
static void bpf_objects(struct walk *w)
{
	if (walk_u32(w, "count"))
		walk_opaque(w);
}

static void compression(struct walk *w)
{
	walk_u32(w, "version");
	walk_u32(w, "type");
	walk_u32(w, "level");
	walk_u32(w, "ratio");
	walk_u32(w, "mmap_len");
}

static void capability(struct walk *w)
{
	walk_string(w, "name");
	walk_string(w, "value");
}

static void clock_data(struct walk *w)
{
	walk_u32(w, "version");
	walk_u32(w, "clockid");
	walk_u64(w, "wall_clock_ns");
	walk_u64(w, "clockid_time_ns");
}

static void hybrid_pmu(struct walk *w)
{
	walk_string(w, "name");
	walk_string(w, "cpus");
}

static void pmu_capabilities(struct walk *w)
{
	walk_list(w, "caps", capability);
	walk_string(w, "name");
}

static void elf_machine(struct walk *w)
{
	walk_u32(w, "e_machine");
	walk_u32(w, "e_flags");
}

static void memory_range(struct walk *w)
{
	walk_field(w, "base", sizeof(u64), PTD_FIELD_HEX);
	walk_u64(w, "length");
	walk_field(w, "node", sizeof(u32), PTD_FIELD_SIGNED);
	walk_field(w, "local_region", sizeof(u8), PTD_FIELD_UNSIGNED);
	walk_field(w, "remote_region", sizeof(u8), PTD_FIELD_UNSIGNED);
}

static const struct {
	const char *name;
	walk_fn *walk;
	const char *list; /* if set, the feature is a counted list of what `walk` describes */
} features[] = {
#define FEATURE(name, walk) [FEATURE_##name] = { #name, walk, NULL }
#define LIST(name, list, walk) [FEATURE_##name] = { #name, walk, list }
	FEATURE(TRACING_DATA, tracing_data),
	FEATURE(BUILD_ID, build_ids),
	FEATURE(HOSTNAME, text),
	FEATURE(OSRELEASE, text),
	FEATURE(VERSION, text),
	FEATURE(ARCH, text),
	FEATURE(NRCPUS, cpu_counts),
	FEATURE(CPUDESC, text),
	FEATURE(CPUID, text),
	FEATURE(TOTAL_MEM, number64),
	FEATURE(CMDLINE, command_line),
	FEATURE(EVENT_DESC, event_descriptions),
	FEATURE(CPU_TOPOLOGY, cpu_topology),
	LIST(NUMA_TOPOLOGY, "nodes", numa_node),
	FEATURE(BRANCH_STACK, nothing),
	LIST(PMU_MAPPINGS, "pmus", pmu_mapping),
	LIST(GROUP_DESC, "groups", group),
	FEATURE(AUXTRACE, auxtrace_index),
	FEATURE(STAT, nothing),
	FEATURE(CACHE, caches),
	FEATURE(SAMPLE_TIME, sample_time),
	FEATURE(MEM_TOPOLOGY, memory_topology),
	FEATURE(CLOCKID, number64),
	FEATURE(DIR_FORMAT, number64),
	FEATURE(BPF_PROG_INFO, bpf_objects),
	FEATURE(BPF_BTF, bpf_objects),
	FEATURE(COMPRESSED, compression),
	LIST(CPU_PMU_CAPS, "caps", capability),
	FEATURE(CLOCK_DATA, clock_data),
	LIST(HYBRID_TOPOLOGY, "pmus", hybrid_pmu),
	LIST(PMU_CAPS, "pmus", pmu_capabilities),
	FEATURE(CPU_DOMAIN_INFO, walk_opaque), /* its layout is still changing */
	FEATURE(E_MACHINE, elf_machine),
	FEATURE(CLN_SIZE, number32),
	LIST(MEMORY_RANGES, "ranges", memory_range),
	FEATURE(BOOT_ID, text),
};

const char *feature_name(u64 feature)
{
	return feature < ARRAY_SIZE(features) ? features[feature].name : NULL;
}

void walk_feature(struct walk *w, u64 feature)
{
	if (!feature_name(feature))
		walk_opaque(w);
	else if (features[feature].list)
		walk_list(w, features[feature].list, features[feature].walk);
	else
		features[feature].walk(w);
}
