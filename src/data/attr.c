// SPDX-License-Identifier: GPL-2.0-only
#include "data/attr.h"

#include <inttypes.h>

static u64 reverse_bits(u64 value, unsigned int width)
{
	u64 reversed = 0;

	for (unsigned int i = 0; i < width; i++)
		reversed |= (value >> i & 1) << (width - 1 - i);
	return reversed;
}

/* Renumbers the flags, either way. The two bits of precise_ip move, but keep their order. */
static u64 mirror_flags(u64 flags, bool to_little_endian)
{
	unsigned int precise = to_little_endian ? ATTR_PRECISE_SHIFT : 62 - ATTR_PRECISE_SHIFT;
	u64 mirrored = reverse_bits(flags, 64);

	return (mirrored & ~((u64)3 << precise)) | reverse_bits(mirrored >> precise, 2) << precise;
}

static void mirror_bit_fields(struct wire_attr *attr, bool to_little_endian)
{
	attr->flags = mirror_flags(attr->flags, to_little_endian);
	attr->aux_action = (u32)reverse_bits(attr->aux_action, 32);
}

static void swap_integers(struct wire_attr *attr)
{
	struct wire_attr original = *attr;
	struct walk w = { cursor_over(&original, sizeof(original), false), .swapped = (u8 *)attr };

	walk_wire_attr(&w);
}

size_t attr_claimed_size(const u8 *bytes, bool swap)
{
	size_t size = wire_load(bytes, swap, attr, size);

	return size ? size : ATTR_SIZE_OLDEST;
}

void attr_decode(struct wire_attr *attr, struct span raw, bool swap)
{
	memset(attr, 0, sizeof(*attr));
	memcpy(attr, raw.data, MIN(raw.size, sizeof(*attr)));
	if (swap)
		swap_integers(attr);
	if (swap != HOST_IS_BIG_ENDIAN)
		mirror_bit_fields(attr, true);
}

void attr_encode(u8 *out, size_t size, const struct wire_attr *attr, bool swap)
{
	struct wire_attr encoded = *attr;

	if (swap != HOST_IS_BIG_ENDIAN)
		mirror_bit_fields(&encoded, false);
	if (swap)
		swap_integers(&encoded);
	memset(out, 0, size);
	memcpy(out, &encoded, MIN(size, sizeof(encoded)));
}

void walk_attr(struct walk *w)
{
	size_t start = cursor_offset(&w->in);
	struct span raw = cursor_span(&w->in, cursor_left(&w->in));
	size_t known = MIN(raw.size, sizeof(struct wire_attr));
	struct wire_attr attr;

	if (!raw.size)
		return;
	attr_decode(&attr, raw, w->in.swap);

	struct walk decoded = { cursor_over(&attr, known, false), .fields = w->fields };

	walk_wire_attr(&decoded);
	if (w->swapped)
		attr_encode(w->swapped + start, known, &attr, !w->in.swap);

	bool has_newer_members = false;

	for (size_t i = known; i < raw.size; i++)
		has_newer_members |= raw.data[i] != 0;
	w->opaque |= has_newer_members;
	if (has_newer_members && w->fields)
		field_list_add(w->fields, field_bytes("unknown", PTD_FIELD_BYTES, raw.data + known,
						      raw.size - known));
}

static const char *const hardware_names[] = {
	"cycles",
	"instructions",
	"cache-references",
	"cache-misses",
	"branches",
	"branch-misses",
	"bus-cycles",
	"stalled-cycles-frontend",
	"stalled-cycles-backend",
	"ref-cycles",
};

static const char *const software_names[] = {
	"cpu-clock",	    "task-clock",   "page-faults",  "context-switches",
	"cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
	"emulation-faults", "dummy",	    "bpf-output",   "cgroup-switches",
};

static void name_cache_event(u64 config, struct buf *name)
{
	static const char *const caches[] = { "L1-dcache", "L1-icache", "LLC", "dTLB",
					      "iTLB",	   "branch",	"node" };
	static const char *const accesses[] = { "loads", "stores", "prefetches" };
	static const char *const misses[] = { "load-misses", "store-misses", "prefetch-misses" };
	u8 cache = (u8)config, operation = (u8)(config >> 8), missed = (u8)(config >> 16);

	if (cache >= ARRAY_SIZE(caches) || operation >= ARRAY_SIZE(accesses) || missed > 1)
		buf_puts(name, "unknown-ext-hardware-cache");
	else
		buf_printf(name, "%s-%s", caches[cache], (missed ? misses : accesses)[operation]);
}

static void add_modifiers(const struct wire_attr *attr, struct buf *name)
{
	u64 flags = attr->flags;
	unsigned int precise = flags >> ATTR_PRECISE_SHIFT & 3;
	bool by_privilege = flags & (ATTR_EXCLUDE_USER | ATTR_EXCLUDE_KERNEL | ATTR_EXCLUDE_HV);
	bool excludes_guest = flags & ATTR_EXCLUDE_GUEST;
	/* perf takes a bare name to exclude guests, and one with modifiers to include them. */
	bool by_guest = flags & ATTR_EXCLUDE_HOST || excludes_guest == (by_privilege || precise);
	size_t bare = name->size;
	buf_putc(name, ':');
	if (by_privilege)
		buf_printf(name, "%s%s%s", flags & ATTR_EXCLUDE_KERNEL ? "" : "k",
			   flags & ATTR_EXCLUDE_USER ? "" : "u",
			   flags & ATTR_EXCLUDE_HV ? "" : "h");
	buf_fill(name, 'p', precise);
	if (by_guest)
		buf_printf(name, "%s%s", flags & ATTR_EXCLUDE_HOST ? "" : "H",
			   flags & ATTR_EXCLUDE_GUEST ? "" : "G");
	if (name->size == bare + 1)
		name->size = bare;
}

void attr_default_name(const struct wire_attr *attr, struct buf *name)
{
	u64 config = attr->config;
	u32 counter = (u32)config; /* hybrid CPUs put a PMU type above it */

	switch (attr->type) {
	case PERF_TYPE_HARDWARE:
		buf_puts(name, counter < ARRAY_SIZE(hardware_names) ? hardware_names[counter]
								    : "unknown-hardware");
		break;
	case PERF_TYPE_SOFTWARE:
		buf_puts(name, config < ARRAY_SIZE(software_names) ? software_names[config]
								   : "unknown-software");
		break;
	case PERF_TYPE_HW_CACHE:
		name_cache_event(config, name);
		break;
	case PERF_TYPE_RAW:
		buf_printf(name, "raw 0x%" PRIx64, config);
		break;
	case PERF_TYPE_BREAKPOINT:
		buf_printf(name, "mem:0x%" PRIx64 ":%s%s%s", attr->config1,
			   attr->bp_type & 1 ? "r" : "", attr->bp_type & 2 ? "w" : "",
			   attr->bp_type & 4 ? "x" : "");
		break;
	case PERF_TYPE_TRACEPOINT:
		buf_printf(name, "tracepoint:%" PRIu64, config);
		return;
	default:
		buf_printf(name, "unknown attr type: %u", attr->type);
		return;
	}
	add_modifiers(attr, name);
}
