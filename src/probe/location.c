// SPDX-License-Identifier: GPL-2.0-only
#include "probe/location.h"

#include "probe/die.h"

#define STACK_MAX 8
#define NESTING_MAX 3
#define FENTRY_SIZE 9 /* ENDBR64 and the call */

static const char optimized_out[] = "is optimized out here";
const char location_in_pieces[] = "is split over several places here: fetch its members";
const char location_not_set_yet[] = "is not in its stack slot yet: probe a later line";
const char location_computed[] =
	"is optimized out here: it could be computed, but a probe can only copy values";

struct location_eval {
	const struct program *program;
	struct point *point;
	Dwarf_Attribute *attribute; /* that the operations come from; NULL for call frame rules */
	struct term stack[STACK_MAX];
	unsigned int size;
	unsigned int nesting;
	bool is_value; /* the result is the variable itself, not its address */
	bool uses_frame;
};

struct location_ops {
	Dwarf_Op *ops;
	size_t count;
};

static const char *evaluate(struct location_eval *e, struct location_ops expression);

bool term_load(struct term *term)
{
	if (term->depth == FETCH_DEPTH_MAX)
		return false;
	term->loads[term->depth++] = term->addend;
	term->addend = 0;
	return true;
}

/*
 * GCC gives a value that lasts for no instruction an empty range. It is still right for a probe,
 * which runs before the instruction does.
 */
static struct location_ops expression_at(Dwarf_Attribute *attribute, u64 address)
{
	struct location_ops entry, empty_range = { 0 };
	Dwarf_Addr base, start, end;
	ptrdiff_t next = 0;

	while (!LIBDW_FAILS((next = dwarf_getlocations(attribute, next, &base, &start, &end,
						       &entry.ops, &entry.count)) <= 0)) {
		if (start <= address && address < end)
			return entry;
		if (start == address && !empty_range.count)
			empty_range = entry;
	}
	return empty_range;
}

static const char *push(struct location_eval *e, struct term term)
{
	if (e->size == STACK_MAX)
		return location_computed;
	e->stack[e->size++] = term;
	return NULL;
}

static const char *push_constant(struct location_eval *e, u64 value)
{
	return push(e, (struct term){ .base = TERM_CONSTANT, .addend = value });
}

static const char *push_register(struct location_eval *e, u64 number, u64 addend)
{
	const struct ptd_register *reg =
		register_by_number(e->program->arch, PTD_REGISTER_DWARF, (int)MIN(number, INT_MAX));

	if (!reg || reg->pt_regs_offset == REG_NONE)
		return "is in a floating-point or vector register, which probes cannot read";
	return push(e, (struct term){ .base = TERM_REGISTER, .reg = reg, .addend = addend });
}

static const char *push_result(struct location_eval *e, Dwarf_Attribute *attribute,
			       struct location_ops expression, u64 addend)
{
	struct location_eval inner = { .program = e->program,
				       .point = e->point,
				       .attribute = attribute,
				       .nesting = e->nesting + 1 };
	const char *problem =
		inner.nesting > NESTING_MAX ? location_computed : evaluate(&inner, expression);

	if (problem)
		return problem;
	inner.stack[inner.size - 1].addend += addend;
	return push(e, inner.stack[inner.size - 1]);
}

static const char *push_frame_address(struct location_eval *e)
{
	Dwarf_CFI *tables[] = { e->program->eh_frame, dwarf_getcfi(e->program->dwarf) };

	for (size_t i = 0; i < ARRAY_SIZE(tables); i++) {
		struct location_ops rule;
		Dwarf_Frame *frame;

		if (!tables[i] ||
		    LIBDW_FAILS(dwarf_cfi_addrframe(tables[i], e->point->address, &frame)))
			continue;

		const char *problem = LIBDW_FAILS(dwarf_frame_cfa(frame, &rule.ops, &rule.count))
					      ? location_computed
					      : push_result(e, NULL, rule, 0);

		free(frame);
		return problem;
	}
	return "is on the stack, but there is no call frame information to find it with";
}

static const char *push_frame_base(struct location_eval *e, u64 addend)
{
	Dwarf_Attribute base;

	e->uses_frame = true;
	if (!dwarf_attr(&e->point->function, DW_AT_frame_base, &base))
		return optimized_out;
	return push_result(e, &base, expression_at(&base, e->point->address), addend);
}

static const char *push_entry_value(struct location_eval *e, const Dwarf_Op *op)
{
	struct location_ops expression;
	Dwarf_Attribute inner;

	if (e->point->address != e->point->entry)
		return "is optimized out here: it needs a register that has since changed";
	if (dwarf_getlocation_attr(e->attribute, op, &inner) ||
	    LIBDW_FAILS(dwarf_getlocation(&inner, &expression.ops, &expression.count)))
		return location_computed;
	return push_result(e, &inner, expression, 0);
}

static const char *push_indexed_address(struct location_eval *e, const Dwarf_Op *op)
{
	struct term term = { .base = TERM_ADDRESS };
	Dwarf_Attribute entry;

	if (dwarf_getlocation_attr(e->attribute, op, &entry) ||
	    dwarf_formaddr(&entry, &term.addend))
		return optimized_out;
	return push(e, term);
}

static const char *push_block(struct location_eval *e, const Dwarf_Block *block)
{
	if (block->length > sizeof(u64) || count_bits(block->length) != 1)
		return "is a constant that is too large for a probe";
	e->is_value = true;
	return push_constant(
		e, load_uint(block->data, block->length, elf_file_swapped(&e->program->image)));
}

static bool is_constant(const struct term *term)
{
	return term->base == TERM_CONSTANT && !term->depth;
}

static const char *add_or_subtract(struct location_eval *e, bool subtract)
{
	if (e->size < 2 || !is_constant(&e->stack[e->size - 1]))
		return location_computed;

	u64 operand = e->stack[--e->size].addend;

	e->stack[e->size - 1].addend += subtract ? -operand : operand;
	return NULL;
}

static const char *step(struct location_eval *e, const Dwarf_Op *op)
{
	Dwarf_Block block;

	switch (op->atom) {
	case DW_OP_reg0 ... DW_OP_reg31:
	case DW_OP_regx:
		e->is_value = true;
		return push_register(
			e, op->atom == DW_OP_regx ? op->number : op->atom - (u64)DW_OP_reg0, 0);
	case DW_OP_breg0 ... DW_OP_breg31:
		return push_register(e, op->atom - (u64)DW_OP_breg0, op->number);
	case DW_OP_bregx:
		return push_register(e, op->number, op->number2);
	case DW_OP_fbreg:
		return push_frame_base(e, op->number);
	case DW_OP_call_frame_cfa:
		return push_frame_address(e);
	case DW_OP_addr:
		return push(e, (struct term){ .base = TERM_ADDRESS, .addend = op->number });
	case DW_OP_addrx:
	case DW_OP_GNU_addr_index:
		return push_indexed_address(e, op);
	case DW_OP_lit0 ... DW_OP_lit31:
		return push_constant(e, op->atom - (u64)DW_OP_lit0);
	case DW_OP_const1u ... DW_OP_consts:
		return push_constant(e, op->number);
	case DW_OP_implicit_value:
		return dwarf_getlocation_implicit_value(e->attribute, op, &block)
			       ? optimized_out
			       : push_block(e, &block);
	case DW_OP_entry_value:
	case DW_OP_GNU_entry_value:
		return push_entry_value(e, op);
	case DW_OP_plus_uconst:
		return push_constant(e, op->number) ? location_computed : add_or_subtract(e, false);
	case DW_OP_plus:
	case DW_OP_minus:
		return add_or_subtract(e, op->atom == DW_OP_minus);
	case DW_OP_deref:
		return e->size && term_load(&e->stack[e->size - 1]) ? NULL : location_computed;
	case DW_OP_stack_value:
		e->is_value = true;
		return NULL;
	case DW_OP_nop:
		return NULL;
	case DW_OP_form_tls_address:
	case DW_OP_GNU_push_tls_address:
		return "is thread-local, and probes cannot find a thread's storage";
	case DW_OP_implicit_pointer:
	case DW_OP_GNU_implicit_pointer:
	case DW_OP_GNU_parameter_ref:
	case DW_OP_GNU_uninit:
		return optimized_out;
	default:
		return location_computed;
	}
}

/* Success leaves at least one term on the stack. */
static const char *evaluate(struct location_eval *e, struct location_ops expression)
{
	for (size_t i = 0; i < expression.count; i++) {
		const char *problem = step(e, &expression.ops[i]);

		if (problem)
			return problem;
	}
	return e->size ? NULL : optimized_out;
}

/* Narrows `whole` to the piece that holds the bytes, and makes `*offset` count from that. */
static const char *choose_piece(struct location_ops *whole, u64 *offset, u64 size)
{
	size_t start = 0;

	for (size_t i = 0; i < whole->count; i++) {
		const Dwarf_Op *op = &whole->ops[i];

		if (op->atom == DW_OP_bit_piece)
			return location_computed;
		if (op->atom != DW_OP_piece)
			continue;
		if (*offset < op->number) {
			*whole = (struct location_ops){ whole->ops + start, i - start };
			return size > op->number - *offset ? location_in_pieces : NULL;
		}
		*offset -= op->number;
		start = i + 1;
	}
	return start ? optimized_out : NULL;
}

static const char *evaluate_constant(struct location_eval *e, Dwarf_Attribute *value)
{
	Dwarf_Sword negative;
	Dwarf_Block block;
	Dwarf_Word number;

	e->is_value = true;
	if ((value->form == DW_FORM_sdata || value->form == DW_FORM_implicit_const) &&
	    !dwarf_formsdata(value, &negative))
		return push_constant(e, (u64)negative);
	if (!dwarf_formudata(value, &number))
		return push_constant(e, number);
	return dwarf_formblock(value, &block) ? optimized_out : push_block(e, &block);
}

static const char *evaluate_variable(struct location_eval *e, Dwarf_Die *variable, u64 *offset,
				     u64 size)
{
	if (!dwarf_attr_integrate(variable, DW_AT_location, e->attribute))
		return dwarf_attr_integrate(variable, DW_AT_const_value, e->attribute)
			       ? evaluate_constant(e, e->attribute)
			       : optimized_out;

	u64 address = e->point->address;
	struct location_ops expression = expression_at(e->attribute, address);

	/* Some compilers start the ranges after the tracing hook, which keeps registers. */
	if (e->program->is_kernel && address == e->point->entry &&
	    dwarf_tag(variable) == DW_TAG_formal_parameter)
		for (u64 later = address; !expression.count && later <= address + FENTRY_SIZE;
		     later++)
			expression = expression_at(e->attribute, later);

	const char *problem = choose_piece(&expression, offset, size);

	return problem ? problem : evaluate(e, expression);
}

/* At a function's entry its own frame does not exist yet; only what the caller pushed does. */
static bool is_before_frame(const struct location_eval *e, const struct term *address)
{
	const struct calling_convention *convention =
		calling_convention(e->program->arch, REGS_ABI_64);

	return e->uses_frame && e->point->address == e->point->entry &&
	       (!address->reg || address->reg->sample_bit != convention->stack_pointer ||
		(s64)(address->depth ? address->loads[0] : address->addend) < 0);
}

const char *locate_variable(const struct program *program, struct point *point, Dwarf_Die *variable,
			    u64 offset, u64 size, struct variable_location *location)
{
	Dwarf_Attribute attribute;
	struct location_eval e = { .program = program, .point = point, .attribute = &attribute };
	const char *problem = evaluate_variable(&e, variable, &offset, size);

	if (problem)
		return problem;
	*location =
		(struct variable_location){ .in_memory = !e.is_value, .term = e.stack[e.size - 1] };
	if (location->in_memory) {
		if (is_before_frame(&e, &location->term))
			return location_not_set_yet;
		location->term.addend += offset;
	} else if (offset >= sizeof(u64) || (offset && program_is_big_endian(program))) {
		return location_computed;
	} else if (is_constant(&location->term)) {
		location->term.addend >>= 8 * offset;
	} else {
		location->byte_offset = (unsigned int)offset;
	}
	return NULL;
}
