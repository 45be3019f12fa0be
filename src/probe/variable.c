// SPDX-License-Identifier: GPL-2.0-only
#include "probe/variable.h"

#include <inttypes.h>

#include "probe/location.h"
#include "probe/scope.h"
#include "probe/types.h"
#include "probe/unit_index.h"

#define POINTER_SIZE 8

/* The object that the expression names so far. */
struct variable_access {
	const struct program *program;
	struct point *point;
	const struct request_arg *arg;
	struct probe_parser *parser;
	struct span name; /* of the last variable or member, for messages */

	Dwarf_Die variable;
	bool is_member;	 /* `variable` is C++'s this, and the name is one of its members */
	Dwarf_Die owner; /* the variable, member or type whose DW_AT_type gave `type` */
	Dwarf_Die type;
	unsigned int dimension; /* how many indexes of an array type are used up */

	/*
	 * An optimizer scatters a structure, so the variable is located only when it is known which
	 * part is wanted. Until then `offset` counts from its start; afterwards, from `location`.
	 */
	bool located;
	const char *problem; /* why it could not be located, or NULL */
	struct variable_location location;
	u64 offset;
	u64 bit_offset; /* from `offset`, in the order of the target's bits */
	u64 bit_width;	/* zero unless it is a bitfield */
};

#define access_fail(a, ...) parser_fail((a)->parser, (a)->arg->word, __VA_ARGS__)

static int unavailable(struct variable_access *a, const char *problem)
{
	a->parser->fault = a->arg->word;
	return error_fail(a->parser->err, PTD_E_ABSENT, "%s %s", a->arg->variable, problem);
}

static int set_type(struct variable_access *a, Dwarf_Die *owner)
{
	a->dimension = 0;
	a->owner = *owner;
	if (!die_type(owner, &a->type))
		return access_fail(a, "%.*s leads to void or to a type that is not described",
				   SPAN_ARG(a->name));
	return 0;
}

/* Makes a->location that of the object itself. */
static int locate(struct variable_access *a, u64 size)
{
	const char *problem = NULL;

	if (a->located)
		a->location.term.addend += a->offset;
	else
		problem = locate_variable(a->program, a->point, &a->variable, a->offset, size,
					  &a->location);
	a->located = true;
	a->offset = 0;
	a->problem = problem;
	return problem ? unavailable(a, problem) : 0;
}

/* Moves from a pointer to the memory that it points to, but leaves the type. */
static int follow_pointer(struct variable_access *a)
{
	int result = locate(a, POINTER_SIZE);

	if (result)
		return result;
	if (a->location.in_memory && !term_load(&a->location.term))
		return access_fail(a, "memory reads nest at most %d deep", FETCH_DEPTH_MAX);
	a->location.in_memory = true;
	return 0;
}

static int dereference(struct variable_access *a)
{
	int result = follow_pointer(a);

	return result ? result : set_type(a, &a->type);
}

/* Before DWARF 5, compilers count from the most significant bit of a storage unit. */
static void read_bitfield(struct variable_access *a, Dwarf_Die *member)
{
	u64 from_top, unit_size;

	a->bit_offset = a->bit_width = 0;
	if (!die_number(member, DW_AT_bit_size, &a->bit_width) ||
	    die_number(member, DW_AT_data_bit_offset, &a->bit_offset) ||
	    !die_number(member, DW_AT_bit_offset, &from_top))
		return;
	if (!die_number(member, DW_AT_byte_size, &unit_size))
		unit_size = type_size(&a->type);
	a->bit_offset = program_is_big_endian(a->program) ? from_top
							  : 8 * unit_size - from_top - a->bit_width;
}

static int select_member(struct variable_access *a, struct span name, bool through_pointer)
{
	int result = type_is_reference(&a->type) ? dereference(a) : 0;
	Dwarf_Die member;

	if (!result && through_pointer != type_is_pointer(&a->type))
		return access_fail(a, "%.*s is %sa pointer: write %.*s%s%.*s", SPAN_ARG(a->name),
				   through_pointer ? "not " : "", SPAN_ARG(a->name),
				   through_pointer ? "." : "->", SPAN_ARG(name));
	if (!result && through_pointer)
		result = dereference(a);
	if (result)
		return result;
	if (dwarf_hasattr(&a->type, DW_AT_declaration))
		return access_fail(a,
				   "the members of %.*s are not described in this source file: "
				   "write +OFF(%%REG)",
				   SPAN_ARG(a->name));
	if (!type_find_member(&a->type, name, &member, &a->offset))
		return access_fail(a, "%.*s has no member '%.*s'", SPAN_ARG(a->name),
				   SPAN_ARG(name));
	a->name = name;
	result = set_type(a, &member);
	if (!result)
		read_bitfield(a, &member);
	return result;
}

/* How many elements one step of the current index passes. Zero if the bounds are not constant. */
static u64 elements_per_step(struct variable_access *a, bool *is_last_index)
{
	unsigned int dimension = 0;
	u64 elements = 1, count;

	*is_last_index = true;
	die_for_each_child(range, &a->type) {
		if (dwarf_tag(&range) != DW_TAG_subrange_type || dimension++ <= a->dimension)
			continue;
		*is_last_index = false;
		if (die_number(&range, DW_AT_count, &count))
			elements *= count;
		else
			elements *= die_number(&range, DW_AT_upper_bound, &count) ? count + 1 : 0;
	}
	return elements;
}

static int select_element(struct variable_access *a, s64 index)
{
	int result = type_is_reference(&a->type) ? dereference(a) : 0;
	bool is_last_index = true;
	u64 elements = 1;
	Dwarf_Die element;

	if (result)
		return result;
	if (dwarf_tag(&a->type) == DW_TAG_array_type)
		elements = elements_per_step(a, &is_last_index);
	else if (type_is_pointer(&a->type))
		result = follow_pointer(a);
	else
		return access_fail(a, "%.*s is neither an array nor a pointer", SPAN_ARG(a->name));
	if (result)
		return result;
	if (!die_type(&a->type, &element) || !elements || !type_size(&element))
		return access_fail(a, "the elements of %.*s have no fixed size", SPAN_ARG(a->name));
	a->offset += (u64)index * elements * type_size(&element);
	a->dimension++;
	return is_last_index ? set_type(a, &a->type) : 0;
}

static int follow_path(struct variable_access *a)
{
	struct span path = a->arg->path, number;
	int result = set_type(a, &a->variable);
	s64 index;

	if (!result && a->is_member)
		result = select_member(a, a->name, true);
	while (!result && path.size) {
		bool through_pointer = span_take_prefix(&path, "->");

		if (through_pointer || span_take_prefix(&path, "."))
			result = select_member(a, span_take_until(&path, "-.["), through_pointer);
		else if (span_take_prefix(&path, "[") &&
			 (number = path, span_split(&number, ']', &path)) &&
			 span_to_s64(number, &index))
			result = select_element(a, index);
		else
			result = access_fail(
				a, "only ->MEMBER, .MEMBER and [NUMBER] can follow a variable");
	}
	return result;
}

/* The container is the member's own type, unless packing makes the bits straddle two of them. */
static int choose_bitfield(struct variable_access *a, struct buf *type)
{
	u64 size = type_size(&a->type), start = 8 * a->offset + a->bit_offset;

	if (!size || size > sizeof(u64) || count_bits(size) != 1)
		size = 1;

	u64 shift = a->bit_offset % (8 * size);

	if (shift + a->bit_width > 8 * size)
		shift %= 8;
	while (shift + a->bit_width > 8 * size && size <= sizeof(u64))
		size *= 2;
	if (size > sizeof(u64))
		return access_fail(a, "the bits of %.*s span more than 8 bytes", SPAN_ARG(a->name));
	a->offset = (u64)((s64)(start - shift) / 8);
	if (program_is_big_endian(a->program))
		shift = 8 * size - shift - a->bit_width;

	int result = locate(a, 0);

	if (a->location.byte_offset) {
		shift += 8 * (u64)a->location.byte_offset;
		size = sizeof(u64);
	}
	buf_printf(type, "b%" PRIu64 "@%" PRIu64 "/%" PRIu64, a->bit_width, shift, 8 * size);
	return result;
}

static int choose_string(struct variable_access *a)
{
	if (type_is_pointer(&a->type))
		return follow_pointer(a);
	if (dwarf_tag(&a->type) != DW_TAG_array_type)
		return access_fail(a, "%.*s is neither a pointer nor an array, so it is no string",
				   SPAN_ARG(a->name));
	return locate(a, 0);
}

/* True for no cast, and for :s, :u and :x, which change only how the value is shown. */
static bool cast_keeps_size(struct span cast)
{
	return !cast.size || (cast.size == 1 && strchr("sux", cast.data[0]));
}

/* Locates the value, and writes the type that reads it. */
static int choose_type(struct variable_access *a, struct buf *type)
{
	struct span cast = a->arg->cast;
	bool keeps_size = cast_keeps_size(cast);

	if (a->bit_width && keeps_size)
		return choose_bitfield(a, type);
	a->offset += a->bit_offset / 8;
	if (!keeps_size)
		buf_append(type, cast.data, cast.size);
	if (span_equals(cast, "string") || span_equals(cast, "ustring"))
		return choose_string(a);
	if (span_has(cast, '[') && type_is_pointer(&a->type))
		return follow_pointer(a);

	/* Like perf, read the start of what is too large, and give a whole array no type. */
	u64 size = dwarf_tag(&a->type) == DW_TAG_array_type ? 0
							    : MIN(type_size(&a->type), sizeof(u64));

	while (count_bits(size) > 1)
		size &= size - 1;

	int result = locate(a, size);

	if (a->location.byte_offset) {
		type->size = 0;
		buf_printf(type, "b%" PRIu64 "@%u/64", 8 * size, 8 * a->location.byte_offset);
	} else if (keeps_size && size) {
		buf_printf(type, "%c%" PRIu64,
			   cast.size		      ? cast.data[0]
			   : type_is_signed(&a->type) ? 's'
						      : 'x',
			   8 * size);
	}
	return result;
}

/*
 * The kernel adds @+OFFSET to where file offset 0 would be if the whole file were mapped like the
 * probed code. Data is mapped otherwise, so this is seldom the variable's place in the file.
 */
static int print_global(struct variable_access *a, u64 address, struct buf *out)
{
	struct program_symbol symbol;
	u64 site = 0;

	if (!a->program->is_kernel) {
		elf_file_offset(&a->program->image, a->point->address, &site);

		s64 offset = (s64)(address - a->point->address + site);

		buf_printf(out, "@+%s0x%" PRIx64, offset < 0 ? "-" : "",
			   offset < 0 ? -(u64)offset : (u64)offset);
	} else if (program_symbol_at(a->program, address, &symbol)) {
		buf_printf(out, "@%.*s+%" PRIu64, SPAN_ARG(symbol.name), address - symbol.address);
	} else {
		return unavailable(a, "has no symbol by which the kernel could find it");
	}
	return 0;
}

static int print_fetch(struct variable_access *a, struct buf *out)
{
	struct term term = a->location.term;
	int result = 0;

	if (a->location.in_memory && !term_load(&term))
		return access_fail(a, "memory reads nest at most %d deep", FETCH_DEPTH_MAX);
	if (term.base == TERM_CONSTANT && !term.depth) {
		buf_printf(out, "\\%" PRId64, (s64)term.addend);
		return 0;
	}
	if (term.addend || (term.base == TERM_ADDRESS && !term.depth))
		return unavailable(a, location_computed);

	/* @ADDRESS is itself the first load. */
	unsigned int first = term.base != TERM_REGISTER;

	for (unsigned int i = term.depth; i-- > first;) {
		s64 offset = (s64)term.loads[i];

		buf_printf(out, "%c%s%" PRIu64 "(", offset < 0 ? '-' : '+',
			   a->arg->user_memory && i == term.depth - 1 ? "u" : "",
			   offset < 0 ? -(u64)offset : (u64)offset);
	}
	if (term.base == TERM_REGISTER)
		buf_printf(out, "%%%s", term.reg->name);
	else if (term.base == TERM_ADDRESS)
		result = print_global(a, term.loads[0], out);
	else
		buf_printf(out, "@0x%" PRIx64, term.loads[0]);
	buf_fill(out, ')', term.depth - first);
	return result;
}

static int fail_unknown(struct variable_access *a, const struct variables *locals)
{
	struct buf names = { 0 };

	vec_for_each(local, &locals->list)
		if (names.size < MESSAGE_MAX)
			buf_printf(&names, "%s %s", names.size ? "," : "; there is", local->name);
	a->parser->fault = a->arg->word;
	error_set(a->parser->err, "there is no variable %s here%s", a->arg->variable,
		  buf_string(&names));
	buf_free(&names);
	return PTD_E_ABSENT;
}

static int find_global(struct variable_access *a, struct variable_query *query)
{
	struct probe_parser *p = a->parser;
	int result = query->has_globals ? 0
					: scope_list_globals(a->program, a->arg->variable, p->arena,
							     &query->globals, p->err);

	query->has_globals = !result;
	if (!result)
		result = scope_pick_global(query->globals, a->point, &a->variable, p->err);
	if (result == PTD_E_ARGUMENT)
		p->fault = a->arg->word;
	return result == PTD_E_ABSENT ? fail_unknown(a, query->locals) : result;
}

static bool find_local(struct variable_access *a, const struct variables *locals, struct span name)
{
	vec_for_each(local, &locals->list) {
		if (span_equals(name, local->name)) {
			a->variable = local->die;
			return true;
		}
	}
	return false;
}

/* In a method, a member hides a global. */
static bool find_member_of_this(struct variable_access *a, const struct variables *locals)
{
	Dwarf_Die type, member;
	u64 offset = 0;

	a->is_member = find_local(a, locals, span_of("this")) &&
		       dwarf_hasattr_integrate(&a->variable, DW_AT_artificial) &&
		       die_type(&a->variable, &type) && die_type(&type, &type) &&
		       type_find_member(&type, a->name, &member, &offset);
	return a->is_member;
}

static int find_variable(struct variable_access *a, struct variable_query *query)
{
	if (query->variable) {
		a->variable = *query->variable;
		return 0;
	}
	if (!a->point->has_dwarf)
		return unavailable(a, "is not in this code's debug information");
	if (!find_local(a, query->locals, a->name) && !find_member_of_this(a, query->locals))
		return find_global(a, query);
	if (query->is_return)
		return access_fail(a,
				   "%s is gone when the function returns: a return probe can "
				   "fetch $retval and globals",
				   a->arg->variable);
	return 0;
}

static void print_float_cast(u64 size, struct buf *cast)
{
	buf_puts(cast, size == sizeof(double) ? "double" : size == sizeof(float) ? "float" : "");
}

/* An enum without a name goes by that of its typedef. */
static void print_cast(struct variable_access *a, struct buf *cast)
{
	Dwarf_Die alias = a->owner, *named = &a->type;
	struct unit_index index = { 0 };
	u64 encoding;

	if (die_number(&a->type, DW_AT_encoding, &encoding) && encoding == DW_ATE_float)
		print_float_cast(type_size(&a->type), cast);
	if (dwarf_tag(&a->type) != DW_TAG_enumeration_type)
		return;
	for (int i = 0; !dwarf_diename(named); i++) {
		if (i == DIE_DEPTH_MAX || !die_reference(&alias, DW_AT_type, &alias))
			return;
		named = &alias;
	}
	die_print_name(named, &index, cast);
	buf_printf(cast, "@%s", a->program->path);
	unit_index_free(&index);
}

static int locate_expression(struct variable_access *a, struct variable_query *query,
			     struct buf *type, struct buf *cast)
{
	int result = find_variable(a, query);

	if (!result)
		result = follow_path(a);
	if (!result && !a->arg->cast.size)
		print_cast(a, cast);
	return result ? result : choose_type(a, type);
}

unsigned int marker_argument_number(const char *name)
{
	struct span digits = span_of(name);
	u64 number;

	return span_take_prefix(&digits, "arg") && span_to_u64(digits, &number) &&
			       number <= PROBE_ARGS_MAX
		       ? (unsigned int)number
		       : 0;
}

static int place_marker_argument(struct variable_access *a, const struct sdt_argument *argument)
{
	struct term *term = &a->location.term;

	*term = (struct term){ .base = argument->reg ? TERM_REGISTER : TERM_CONSTANT,
			       .reg = argument->reg,
			       .addend = (u64)argument->number };
	a->location.in_memory = argument->in_memory;
	a->located = true;
	if (!argument->symbol.size)
		return 0;

	const char *symbol = span_copy(a->parser->arena, argument->symbol);
	u64 address;

	if (!symbol)
		return error_nomem(a->parser->err);
	if (!program_unique_symbol(a->program, symbol, &address))
		return unavailable(a, "is at a symbol that the file lacks, or has more than once");
	term->base = TERM_ADDRESS;
	term->addend += address;
	return 0;
}

/* A marker gives only a size and a sign, so a string or array is what the argument points to. */
static int locate_marker_argument(struct variable_access *a, unsigned int number, struct buf *type,
				  struct buf *cast)
{
	struct span rest = span_of(a->point->marker.arguments), wanted = a->arg->cast;
	struct sdt_argument argument = { 0 };

	if (a->arg->path.size)
		return access_fail(a, "a marker does not describe the members of %s",
				   a->arg->variable);
	while (number--)
		if (!sdt_argument_next(&rest, a->program->arch, &argument))
			return unavailable(a, "is past the marker's last argument");

	int result = argument.problem ? unavailable(a, argument.problem)
				      : place_marker_argument(a, &argument);
	int letter = argument.is_float ? 'x' : argument.is_signed ? 's' : 'u';

	if (argument.is_high_byte)
		buf_puts(type, "b8@8/16");
	else if (cast_keeps_size(wanted))
		buf_printf(type, "%c%d", wanted.size ? wanted.data[0] : letter, 8 * argument.size);
	else
		buf_append(type, wanted.data, wanted.size);
	if (argument.is_float && !wanted.size)
		print_float_cast(argument.size, cast);
	if (!result && (span_has(wanted, '[') || span_strip_suffix(&wanted, "string")))
		result = follow_pointer(a);
	return result;
}

int variable_fetch(struct variable_query *query, struct point *point, struct variable_fetch *out)
{
	struct arena *arena = query->parser->arena;
	struct variable_access a = { .program = query->program,
				     .point = point,
				     .arg = query->arg,
				     .parser = query->parser,
				     .name = span_of(query->arg->variable) };
	struct buf fetch = { 0 }, type = { 0 }, cast = { 0 };
	unsigned int number = point->marker.name && !query->variable
				      ? marker_argument_number(a.arg->variable)
				      : 0;
	int result = number ? locate_marker_argument(&a, number, &type, &cast)
			    : locate_expression(&a, query, &type, &cast);

	query->location_problem = a.problem;
	if (!result)
		result = print_fetch(&a, &fetch);
	if (!result) {
		out->fetch = span_copy(arena, span_of_buf(&fetch));
		out->type = span_copy(arena, span_of_buf(&type));
		out->cast = cast.size ? span_copy(arena, span_of_buf(&cast)) : NULL;
		out->loses_sign =
			(a.bit_width || a.location.byte_offset) && type_is_signed(&a.type);
		if (!out->fetch || !out->type || (cast.size && !out->cast) || fetch.failed ||
		    type.failed || cast.failed)
			result = error_nomem(a.parser->err);
	}
	buf_free(&fetch);
	buf_free(&type);
	buf_free(&cast);
	return result;
}
