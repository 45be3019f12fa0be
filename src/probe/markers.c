// SPDX-License-Identifier: GPL-2.0-only
#include "probe/markers.h"

#include <errno.h>
#include <fnmatch.h>
#include <inttypes.h>
#include <stdio.h>

#include "base/cursor.h"
#include "probe/definition.h"

#define NOTE_OWNER "stapsdt"
#define NOTE_TYPE 3
#define PATTERN_MAX 256

static const char not_understood[] = "has a form that probes cannot read";
static const char two_registers[] = "is at the sum of two registers, which probes cannot compute";

bool sdt_note_parse(struct span description, size_t address_size, bool swap,
		    struct sdt_marker *marker)
{
	struct cursor c = cursor_over(description.data, description.size, swap);

	marker->address = cursor_uint(&c, address_size);
	marker->base = cursor_uint(&c, address_size);
	marker->semaphore = cursor_uint(&c, address_size);
	marker->provider = cursor_string(&c);
	marker->name = cursor_string(&c);
	marker->arguments = cursor_left(&c) ? cursor_string(&c) : "";
	return !c.overran;
}

static const char *parse_register(struct span name, enum arch arch, struct sdt_argument *argument)
{
	span_take_prefix(&name, "%");
	if (arch == ARCH_ARM64 && (span_equals(name, "x30") || span_equals(name, "w30")))
		name = span_of("lr");
	argument->reg = register_suggest(arch, name);
	argument->is_high_byte = arch == ARCH_X86 && name.size == 2 && name.data[1] == 'h';
	if (!argument->reg || argument->reg->pt_regs_offset == REG_NONE)
		return "is in a register that probes cannot read";
	return NULL;
}

static bool parse_number(struct span text, s64 *number)
{
	u64 large;

	if (span_to_s64(text, number))
		return true;
	*number = span_to_u64(text, &large) ? (s64)large : 0;
	return *number;
}

/* Numbers and at most one symbol, joined by + and -. */
static const char *parse_displacement(struct span text, struct sdt_argument *argument)
{
	while (text.size) {
		bool negative = !span_take_prefix(&text, "+") && span_take_prefix(&text, "-");
		struct span term = span_take_until(&text, "+-");
		u64 value;

		if (span_to_u64(term, &value))
			argument->number =
				(s64)((u64)argument->number + (negative ? -value : value));
		else if (!negative && !argument->symbol.size && span_is_name(term, ".$"))
			argument->symbol = term;
		else
			return not_understood;
	}
	return NULL;
}

/* x86 and s390: %REG, $NUMBER (s390: NUMBER), DISPLACEMENT(%REG) or SYMBOL(%rip). */
static const char *parse_att_operand(struct span text, enum arch arch,
				     struct sdt_argument *argument)
{
	struct span base;

	if (span_has(text, ':'))
		return "is thread-local, and probes cannot find a thread's storage";
	if (text.data[0] == '%')
		return parse_register(text, arch, argument);
	if (span_take_prefix(&text, "$") || (arch != ARCH_X86 && !span_has(text, '(')))
		return parse_number(text, &argument->number) ? NULL : not_understood;
	argument->in_memory = true;

	bool has_base = span_split(&text, '(', &base);
	const char *problem = parse_displacement(text, argument);

	if (problem || (has_base && !span_strip_suffix(&base, ")")))
		return not_understood;
	if (!has_base || span_equals(base, "%rip"))
		return argument->symbol.size ? NULL : not_understood;
	if (span_has(base, ','))
		return two_registers;
	return argument->symbol.size ? not_understood : parse_register(base, arch, argument);
}

/* REG, NUMBER, [REG] or [REG, NUMBER]. */
static const char *parse_arm64_operand(struct span text, struct sdt_argument *argument)
{
	struct span offset;

	argument->in_memory = span_take_prefix(&text, "[");
	if (argument->in_memory && !span_strip_suffix(&text, "]"))
		return not_understood;
	if (!argument->in_memory) {
		span_take_prefix(&text, "#");
		if (parse_number(text, &argument->number) || span_equals(text, "xzr") ||
		    span_equals(text, "wzr"))
			return NULL;
	} else if (span_split(&text, ',', &offset)) {
		offset = span_trim(offset);
		span_take_prefix(&offset, "#");
		if (!parse_number(offset, &argument->number))
			return span_take_prefix(&offset, ":") ? not_understood : two_registers;
	}
	return parse_register(span_trim(text), ARCH_ARM64, argument);
}

/* [-]BYTES[f] */
static bool parse_size(struct span text, struct sdt_argument *argument)
{
	u64 size;

	argument->is_signed = span_take_prefix(&text, "-");
	argument->is_float = span_strip_suffix(&text, "f");
	if (!span_to_u64(text, &size) || size > sizeof(u64) || count_bits(size) != 1)
		return false;
	argument->size = (u8)size;
	return true;
}

bool sdt_argument_next(struct span *arguments, enum arch arch, struct sdt_argument *argument)
{
	struct span size, operand, more;

	*argument = (struct sdt_argument){ .size = sizeof(u64) };
	if (!span_take_word(arguments, &size))
		return false;

	/* arm64 has a space after the comma in [sp, 12]. */
	while (size.data[size.size - 1] == ',' && span_take_word(arguments, &more))
		size.size = (size_t)(more.data + more.size - size.data);
	operand = size;
	if (span_split(&size, '@', &operand) && !parse_size(size, argument))
		argument->problem = "does not have 1, 2, 4 or 8 bytes";
	else if (!operand.size || !arch_has_probe_registers(arch))
		argument->problem = not_understood;
	else if (arch == ARCH_ARM64)
		argument->problem = parse_arm64_operand(operand, argument);
	else
		argument->problem = parse_att_operand(operand, arch, argument);
	return true;
}

unsigned int sdt_argument_count(const struct sdt_marker *marker, enum arch arch)
{
	struct span rest = span_of(marker->arguments);
	struct sdt_argument argument;
	unsigned int count = 0;

	while (count < PROBE_ARGS_MAX && sdt_argument_next(&rest, arch, &argument))
		count++;
	return count;
}

static bool marker_matches(const struct sdt_marker *marker, const char *pattern)
{
	struct span provider = span_of(pattern), name = span_of("*");
	char glob[PATTERN_MAX];

	span_take_prefix(&provider, "%");
	span_take_prefix(&provider, "sdt_");
	span_split(&provider, ':', &name);
	snprintf(glob, sizeof(glob), "%.*s", SPAN_ARG(provider));
	return !fnmatch(glob, marker->provider, 0) &&
	       !fnmatch((const char *)name.data, marker->name, 0);
}

static int compare_markers(const void *left, const void *right)
{
	const struct sdt_marker *a = left, *b = right;
	int order = strcmp(a->provider, b->provider);

	if (!order)
		order = strcmp(a->name, b->name);
	return order ? order : COMPARE(a->address, b->address);
}

/* prelink moves a file without changing its notes; .stapsdt.base tells how far. */
static void relocate(struct sdt_marker *marker, u64 base)
{
	u64 shift = base && marker->base ? base - marker->base : 0;

	marker->address += shift;
	if (marker->semaphore)
		marker->semaphore += shift;
}

int sdt_markers_find(const struct program *program, const char *pattern,
		     const struct notifier *notifier, struct sdt_markers *markers,
		     struct error *err)
{
	const struct elf_file *image = &program->image;
	size_t address_size = image->header.e_ident[EI_CLASS] == ELFCLASS64 ? 8 : 4;
	struct elf_section notes, section;
	size_t at = 0, next, owner, description;
	GElf_Nhdr header;

	if (!elf_section_named(image, ".note.stapsdt", &notes))
		return 0;

	u64 base = elf_section_named(image, ".stapsdt.base", &section) ? section.header.sh_addr : 0;

	errno = 0;

	Elf_Data *data = elf_getdata(notes.scn, NULL);

	if (!data && errno == ENOMEM)
		return error_nomem(err);
	for (; data && (next = gelf_getnote(data, at, &header, &owner, &description)); at = next) {
		const u8 *bytes = data->d_buf;
		struct sdt_marker marker;

		if (header.n_type != NOTE_TYPE ||
		    !span_equals(span_of_string(bytes + owner, header.n_namesz), NOTE_OWNER))
			continue;
		if (!sdt_note_parse((struct span){ bytes + description, header.n_descsz },
				    address_size, elf_file_swapped(image), &marker)) {
			notify(notifier, PTD_NOTICE_DAMAGE,
			       "%s: the SDT note at offset 0x%" PRIx64 " is cut short",
			       program->path, notes.header.sh_offset + at);
			continue;
		}
		relocate(&marker, base);
		if (program_has_code_at(program, marker.address) &&
		    marker_matches(&marker, pattern) && !vec_push(&markers->list, marker))
			return error_nomem(err);
	}
	if (at < notes.header.sh_size)
		notify(notifier, PTD_NOTICE_DAMAGE,
		       "%s: the SDT notes from offset 0x%" PRIx64 " on cannot be read",
		       program->path, notes.header.sh_offset + at);
	vec_sort(&markers->list, compare_markers);
	return 0;
}
