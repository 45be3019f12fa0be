// SPDX-License-Identifier: GPL-2.0-only
#include "output/header_text.h"

#include <inttypes.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

#include "base/escape.h"
#include "output/attr_text.h"
#include "output/text_parts.h"

#define for_each_element(element, group)                                               \
	for (const struct ptd_field *element = (group)->elements,                      \
				    *end_ = element ? element + (group)->count : NULL; \
	     element != end_; element++)

/* `feature` is a struct of the fields that data/feature.c names. */
typedef void feature_text_fn(const struct recording *recording, const struct ptd_field *feature,
			     struct buf *out);

static u64 number_of(const struct ptd_field *group, const char *name)
{
	return field_member(group, name)->value;
}

/* Appends `form`, with each {NAME} replaced by that member of `group`, if it has one. */
static void fill_in(const char *form, const struct ptd_field *group, struct buf *out)
{
	for (const char *open; (open = strchr(form, '{')); form = strchr(open, '}') + 1) {
		const struct span name = { (const u8 *)open + 1, strcspn(open + 1, "}") };

		buf_append(out, form, (size_t)(open - form));
		for_each_element(member, group)
			if (member->name && span_equals(name, member->name))
				buf_field_value(out, member);
	}
	buf_puts(out, form);
}

static void fill_in_each(const char *form, const char *separator, const struct ptd_field *list,
			 struct buf *out)
{
	for_each_element(element, list) {
		buf_puts(out, element == list->elements ? "" : separator);
		fill_in(form, element, out);
	}
}

static void command_line(const struct recording *recording UNUSED, const struct ptd_field *feature,
			 struct buf *out)
{
	buf_puts(out, "# cmdline : ");
	for_each_element(word, field_member(feature, "argv")) {
		const char *rest = word->bytes, *end = rest + word->count;

		for (const char *quote; (quote = memchr(rest, '\'', (size_t)(end - rest)));
		     rest = quote + 1) {
			buf_escape_text(out, rest, (size_t)(quote - rest));
			buf_puts(out, "\\'");
		}
		buf_escape_text(out, rest, (size_t)(end - rest));
		buf_putc(out, ' ');
	}
	buf_putc(out, '\n');
}

static void events(const struct recording *recording, const struct ptd_field *feature UNUSED,
		   struct buf *out)
{
	vec_for_each(each, &recording->attrs) {
		const struct event_attr *attr = *each;

		buf_puts(out, "# event : name = ");
		buf_text_string(out, attr->name);
		buf_puts(out, ", , ");
		vec_for_each(id, &attr->ids)
			buf_printf(out, "%s %" PRIu64, id == attr->ids.items ? "id = {" : ",", *id);
		buf_puts(out, attr->ids.count ? " }, " : "");
		attr_text(recording, attr, " = ", out);
		buf_putc(out, '\n');
	}
}

static void siblings(const struct ptd_field *sets, const char *label, struct buf *out)
{
	for (size_t i = 0; sets && i < sets->count; i++) {
		buf_printf(out, "# sibling %-7s : ", label);
		buf_field_value(out, &sets->elements[i]);
		buf_putc(out, '\n');
	}
}

static void cpu_topology(const struct recording *recording UNUSED, const struct ptd_field *feature,
			 struct buf *out)
{
	const struct ptd_field *cpus = field_member(feature, "cpus");
	const struct ptd_field *dies = field_member(feature, "die_ids");

	siblings(field_member(feature, "sibling_sockets"), "sockets", out);
	siblings(field_member(feature, "sibling_dies"), "dies", out);
	siblings(field_member(feature, "sibling_threads"), "threads", out);
	for (size_t i = 0; cpus && i < cpus->count; i++) {
		buf_printf(out, "# CPU %zu: ", i);
		fill_in("Core ID {core_id}, ", &cpus->elements[i], out);
		if (dies && i < dies->count)
			buf_printf(out, "Die ID %d, ", (s32)dies->elements[i].value);
		fill_in("Socket ID {socket_id}\n", &cpus->elements[i], out);
	}
}

static void numa_topology(const struct recording *recording UNUSED, const struct ptd_field *feature,
			  struct buf *out)
{
	fill_in_each("# node{node} meminfo  : total = {mem_total} kB, free = {mem_free} kB\n"
		     "# node{node} cpu list : {cpus}\n",
		     "", field_member(feature, "nodes"), out);
}

static void pmu_mappings(const struct recording *recording UNUSED, const struct ptd_field *feature,
			 struct buf *out)
{
	const struct ptd_field *pmus = field_member(feature, "pmus");

	buf_puts(out, "# pmu mappings: ");
	fill_in_each("{name} = {type}", ", ", pmus, out);
	buf_puts(out, pmus->count ? "\n" : "not available\n");
}

void event_group_text(const struct recording *recording, const struct ptd_field *group,
		      struct buf *out)
{
	const struct ptd_field *name = field_member(group, "name");
	const u64 first = number_of(group, "leader_idx");
	const u64 end = MIN(first + number_of(group, "nr_members"), recording->attrs.count);

	if (!span_equals(field_span(name), "{anon_group}"))
		buf_field_value(out, name);
	buf_putc(out, '{');
	for (u64 i = first; i < end; i++) {
		buf_puts(out, i == first ? "" : ",");
		buf_text_string(out, recording->attrs.items[i]->name);
	}
	buf_putc(out, '}');
}

static void groups(const struct recording *recording, const struct ptd_field *feature,
		   struct buf *out)
{
	u64 next_leader = 0; /* groups cannot overlap */

	for_each_element(group, field_member(feature, "groups")) {
		if (number_of(group, "leader_idx") < next_leader)
			continue;
		next_leader = number_of(group, "leader_idx") + number_of(group, "nr_members");
		buf_puts(out, "# group: ");
		event_group_text(recording, group, out);
		buf_putc(out, '\n');
	}
}

static void caches(const struct recording *recording UNUSED, const struct ptd_field *feature,
		   struct buf *out)
{
	buf_puts(out, "# CPU cache info:\n");
	fill_in_each("#  L{level} {type} {size} [{map}]\n", "", field_member(feature, "caches"),
		     out);
}

static void sample_time(const struct recording *recording UNUSED, const struct ptd_field *feature,
			struct buf *out)
{
	const u64 first = number_of(feature, "first"), last = number_of(feature, "last");

	buf_printf(out, "# time of first sample : %" PRIu64 ".%06" PRIu64 "\n",
		   first / NSEC_PER_SEC, first % NSEC_PER_SEC / 1000);
	buf_printf(out, "# time of last sample : %" PRIu64 ".%06" PRIu64 "\n", last / NSEC_PER_SEC,
		   last % NSEC_PER_SEC / 1000);
	buf_printf(out, "# sample duration : %10.3f ms\n", (double)(last - first) / 1e6);
}

static bool has_bit(const struct ptd_field *words, u64 bit)
{
	return bit / 64 < words->count && (words->elements[bit / 64].value >> (bit % 64) & 1);
}

/* Such as 0-23,32. */
static void bit_ranges(const struct ptd_field *words, struct buf *out)
{
	const char *separator = "";

	for (u64 bit = 0; bit / 64 < words->count; bit++) {
		const u64 first = bit;

		while (has_bit(words, bit))
			bit++;
		if (bit == first)
			continue;
		buf_printf(out, "%s%" PRIu64, separator, first);
		if (bit - 1 > first)
			buf_printf(out, "-%" PRIu64, bit - 1);
		separator = ",";
	}
}

static void memory_topology(const struct recording *recording UNUSED,
			    const struct ptd_field *feature, struct buf *out)
{
	const struct ptd_field *nodes = field_member(feature, "nodes");

	buf_printf(out, "# memory nodes (nr %u, block size %#" PRIx64 "):\n", nodes->count,
		   number_of(feature, "block_size"));
	for_each_element(node, nodes) {
		const struct ptd_field *words = field_member(node, "blocks");
		const char *unit = "BKMG";
		u64 size = 0;

		for (size_t i = 0; i < words->count; i++)
			size += count_bits(words->elements[i].value) *
				number_of(feature, "block_size");
		for (; size / 1024 > 1 && unit[1]; unit++)
			size /= 1024;
		buf_printf(out, "#  %3" PRIu64 " [%" PRIu64 "%c]: ", number_of(node, "node"), size,
			   *unit);
		bit_ranges(words, out);
		buf_putc(out, '\n');
	}
}

static void clock_resolution(const struct recording *recording UNUSED,
			     const struct ptd_field *feature, struct buf *out)
{
	const u64 nanoseconds = number_of(feature, "value");

	buf_printf(out, "# clockid frequency: %" PRIu64 " MHz\n",
		   nanoseconds ? 1000 / nanoseconds : 0);
}

static void compression(const struct recording *recording UNUSED, const struct ptd_field *feature,
			struct buf *out)
{
	buf_puts(out, number_of(feature, "type") == 1 ? "# compressed : Zstd"
						      : "# compressed : Unknown");
	fill_in(", level = {level}, ratio = {ratio}\n", feature, out);
}

static void capabilities(const struct ptd_field *pmu, struct buf *out)
{
	const struct ptd_field *list = field_member(pmu, "caps");

	fill_in(field_member(pmu, "name") ? "# {name}" : "# cpu", pmu, out);
	buf_puts(out, " pmu capabilities: ");
	fill_in_each("{name}={value}", ", ", list, out);
	buf_puts(out, list->count ? "\n" : "not available\n");
}

static void cpu_capabilities(const struct recording *recording UNUSED,
			     const struct ptd_field *feature, struct buf *out)
{
	capabilities(feature, out);
}

static void pmu_capabilities(const struct recording *recording UNUSED,
			     const struct ptd_field *feature, struct buf *out)
{
	for_each_element(pmu, field_member(feature, "pmus"))
		capabilities(pmu, out);
}

static const char *clock_name(u64 clock)
{
	static const char *const names[] = {
		[CLOCK_REALTIME] = "realtime",
		[CLOCK_MONOTONIC] = "monotonic",
		[CLOCK_MONOTONIC_RAW] = "monotonic_raw",
		[CLOCK_BOOTTIME] = "boottime",
		[CLOCK_TAI] = "tai",
	};

	return clock < ARRAY_SIZE(names) && names[clock] ? names[clock] : "(not found)";
}

static void clock_data(const struct recording *recording UNUSED, const struct ptd_field *feature,
		       struct buf *out)
{
	const u64 clock = number_of(feature, "clockid"), wall = number_of(feature, "wall_clock_ns");
	const u64 time = number_of(feature, "clockid_time_ns");

	buf_printf(out, "# clockid: %s (%" PRIu64 ")\n# reference time: ", clock_name(clock),
		   clock);
	text_time_of_day(out, wall, false);
	buf_printf(out, " = %" PRIu64 ".%06" PRIu64 " (TOD) = %" PRIu64 ".%09" PRIu64 " (%s)\n",
		   wall / NSEC_PER_SEC, wall % NSEC_PER_SEC / 1000, time / NSEC_PER_SEC,
		   time % NSEC_PER_SEC, clock_name(clock));
}

static void hybrid_topology(const struct recording *recording UNUSED,
			    const struct ptd_field *feature, struct buf *out)
{
	buf_puts(out, "# hybrid cpu system:\n");
	fill_in_each("# {name} cpu list : {cpus}\n", "", field_member(feature, "pmus"), out);
}

/* A feature has a form for fill_in(), or a function, or is not shown. */
static const struct feature_form {
	const char *form;
	feature_text_fn *text;
	bool only_in_full;
} forms[] = {
	[FEATURE_HOSTNAME] = { .form = "# hostname : {text}\n" },
	[FEATURE_OSRELEASE] = { .form = "# os release : {text}\n" },
	[FEATURE_VERSION] = { .form = "# perf version : {text}\n" },
	[FEATURE_ARCH] = { .form = "# arch : {text}\n" },
	[FEATURE_NRCPUS] = { .form = "# nrcpus online : {online}\n# nrcpus avail : {available}\n" },
	[FEATURE_CPUDESC] = { .form = "# cpudesc : {text}\n" },
	[FEATURE_CPUID] = { .form = "# cpuid : {text}\n" },
	[FEATURE_TOTAL_MEM] = { .form = "# total memory : {value} kB\n" },
	[FEATURE_CMDLINE] = { .text = command_line },
	[FEATURE_EVENT_DESC] = { .text = events },
	[FEATURE_CPU_TOPOLOGY] = { .text = cpu_topology, .only_in_full = true },
	[FEATURE_NUMA_TOPOLOGY] = { .text = numa_topology, .only_in_full = true },
	[FEATURE_BRANCH_STACK] = { .form = "# contains samples with branch stack\n" },
	[FEATURE_PMU_MAPPINGS] = { .text = pmu_mappings },
	[FEATURE_GROUP_DESC] = { .text = groups },
	[FEATURE_AUXTRACE] = { .form = "# contains AUX area data (e.g. instruction trace)\n" },
	[FEATURE_STAT] = { .form = "# contains stat data\n" },
	[FEATURE_CACHE] = { .text = caches, .only_in_full = true },
	[FEATURE_SAMPLE_TIME] = { .text = sample_time },
	[FEATURE_MEM_TOPOLOGY] = { .text = memory_topology, .only_in_full = true },
	[FEATURE_CLOCKID] = { .text = clock_resolution },
	[FEATURE_DIR_FORMAT] = { .form = "# directory data version : {value}\n" },
	[FEATURE_COMPRESSED] = { .text = compression },
	[FEATURE_CPU_PMU_CAPS] = { .text = cpu_capabilities },
	[FEATURE_CLOCK_DATA] = { .text = clock_data },
	[FEATURE_HYBRID_TOPOLOGY] = { .text = hybrid_topology, .only_in_full = true },
	[FEATURE_PMU_CAPS] = { .text = pmu_capabilities },
};

static void feature_text(const struct recording *recording, enum feature feature, bool in_full,
			 struct buf *out)
{
	const struct feature_form *form = &forms[feature];
	struct field_list fields = { 0 };

	if (!recording->features[feature].data || !(form->form || form->text))
		return;
	if (form->only_in_full && !in_full) {
		buf_printf(out, "# %s info available, use -I to display\n", feature_name(feature));
	} else if (recording_feature_fields(recording, feature, &fields)) {
		const struct ptd_field all = field_group(NULL, PTD_FIELD_STRUCT,
							 fields.fields.items, fields.fields.count);

		if (form->form)
			fill_in(form->form, &all, out);
		else
			form->text(recording, &all, out);
	} else {
		buf_printf(out, "# %s does not have perf's layout\n", feature_name(feature));
	}
	out->failed |= fields.failed;
	field_list_free(&fields);
}

/* As in perf, the time of capture is the one at which the file was last written. */
static void file_text(const struct recording_file *file, struct buf *out)
{
	struct stat status;
	char date[32];
	u8 magic[8];

	if (!fstat(file->input.fd, &status) && ctime_r(&status.st_mtime, date))
		buf_printf(out, "# captured on    : %s", date);
	if (pread(file->input.fd, magic, sizeof(magic), 0) == sizeof(magic))
		buf_printf(out, "# header version : %d\n",
			   !!memcmp(magic, "PERFFILE", sizeof(magic)));
	buf_printf(out, "# data offset    : %" PRIu64 "\n", file->data_start);
	if (file->data_end != UINT64_MAX)
		buf_printf(out, "# data size      : %" PRIu64 "\n# feat offset    : %" PRIu64 "\n",
			   file->data_end - file->data_start, file->data_end);
}

void header_text(const struct recording *recording, bool in_full, struct buf *out)
{
	buf_puts(out, "# ========\n");
	if (recording->container != CONTAINER_PIPE)
		file_text(recording->files.items, out);
	for (size_t feature = 1; feature < ARRAY_SIZE(forms); feature++)
		feature_text(recording, (enum feature)feature, in_full, out);
	buf_puts(out, "# missing features: ");
	for (size_t feature = 1; feature < ARRAY_SIZE(forms); feature++)
		if (!recording->features[feature].data)
			buf_printf(out, "%s ", feature_name(feature));
	buf_puts(out, "\n# ========\n#\n");
}
