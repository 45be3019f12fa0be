// SPDX-License-Identifier: GPL-2.0-only
#include "probe/fetch.h"

/* arm64 loads ignore the top byte of an address, where allocators keep a tag. */
#define ARM64_ADDRESS_BITS 56

static int check_offline(struct probe_parser *p, struct span word, const struct probe_arg *arg)
{
	const char *reason = NULL;

	if (arg->source == FETCH_SYMBOL || arg->source == FETCH_FILE_OFFSET)
		reason = "samples hold only registers and the stack, never global variables";
	else if (arg->source == FETCH_BTF)
		reason = "name a register; ptdump probe -x FILE -D 'FUNCTION VARIABLE' finds it";
	else if (arg->source == FETCH_ALL_ARGUMENTS)
		reason = "write $arg1 $arg2 and so on";
	else if (arg->type.by_name && arg->type.field == PTD_FIELD_STRING)
		reason = "only a running kernel can look up that name; use x64";
	else if (arg->source == FETCH_REGISTER && !arg->reg)
		reason = "the registers of the recording's architecture are not known";
	return reason ? parser_fail(p, word, "%s", reason) : 0;
}

static int add_word(struct fetch_set *set, struct probe_parser *p, struct span word)
{
	struct arg_context context = { .index = (unsigned int)set->args.count };
	struct probe_arg arg;
	int result = probe_arg_parse(p, word, &context, &arg);

	if (!result)
		result = check_offline(p, word, &arg);
	if (result)
		return result;
	vec_for_each(other, &set->args)
		if (!strcmp(other->name, arg.name))
			return parser_fail(p, word, "the name %s is already taken", arg.name);
	return vec_push(&set->args, arg) ? 0 : error_nomem(p->err);
}

int fetch_set_add(struct fetch_set *set, enum arch arch, const char *text, struct error *err)
{
	struct error cause;
	struct probe_parser parser = { .arch = arch, .arena = &set->arena, .err = &cause };
	struct span rest = span_trim_input(span_of(text)), word;

	set->arch = arch;
	span_take_word(&rest, &word);
	do {
		int result = add_word(set, &parser, word);

		if (result)
			return error_fail(err, result, "fetch argument '%.*s': %s", SPAN_ARG(word),
					  cause.message);
	} while (span_take_word(&rest, &word));
	return 0;
}

void fetch_set_free(struct fetch_set *set)
{
	vec_free(&set->args);
	arena_free(&set->arena);
}

struct fetch_context {
	const struct fetch_state *state;
	const struct calling_convention *convention; /* or NULL */
	unsigned int word_size;
	unsigned int address_bits;
	struct field_list *out;
};

/* A value, or the address at which to find one. */
struct fetch_operand {
	u64 value;
	bool in_memory;
};

static bool read_register(const struct fetch_context *ctx, int bit, u64 *value)
{
	if (bit == REG_NONE || !(ctx->state->present & BIT(bit)))
		return false;
	*value = ctx->state->registers[bit];
	return true;
}

/* The part of the stack dump from `address` to its end. */
static struct span memory_at(const struct fetch_context *ctx, u64 address)
{
	u64 offset = zero_extend(address - ctx->state->stack_address, ctx->address_bits);

	return offset < ctx->state->stack.size ? span_after(ctx->state->stack, offset)
					       : (struct span){ 0 };
}

static bool load(const struct fetch_context *ctx, struct fetch_operand *operand, unsigned int size)
{
	if (!operand->in_memory)
		return true;

	struct span memory = memory_at(ctx, operand->value);

	if (memory.size < size || !memory.data)
		return false;
	*operand = (struct fetch_operand){ load_uint(memory.data, size, ctx->state->swap), false };
	return true;
}

static bool read_stack_pointer(const struct fetch_context *ctx, u64 *value)
{
	return ctx->convention && read_register(ctx, ctx->convention->stack_pointer, value);
}

/* As in the kernel, a slot is read whole and then cut to the type, whatever the byte order. */
static bool read_stack_slot(const struct fetch_context *ctx, u64 slot, u64 *value)
{
	struct fetch_operand operand = { .in_memory = true };

	if (!read_stack_pointer(ctx, &operand.value))
		return false;
	operand.value += slot * ctx->word_size;
	if (!load(ctx, &operand, ctx->word_size))
		return false;
	*value = operand.value;
	return true;
}

static bool read_argument(const struct fetch_context *ctx, u64 index, u64 *value)
{
	const struct calling_convention *c = ctx->convention;

	if (c && index < c->argument_count)
		return read_register(ctx, c->arguments[index], value);
	return c && c->first_stack_argument != STACK_SLOT_UNKNOWN &&
	       read_stack_slot(ctx, c->first_stack_argument + index - c->argument_count, value);
}

static bool read_source(const struct fetch_context *ctx, const struct probe_arg *arg,
			struct fetch_operand *operand)
{
	*operand = (struct fetch_operand){ arg->number, arg->source == FETCH_ADDRESS };
	switch (arg->source) {
	case FETCH_REGISTER:
		/* Under another ABI the same bit can stand for another register. */
		return !(ctx->state->abi & REGS_ABI_SIMD && arg->reg->pt_regs_offset == REG_NONE) &&
		       read_register(ctx, arg->reg->sample_bit, &operand->value);
	case FETCH_STACK_POINTER:
		return read_stack_pointer(ctx, &operand->value);
	case FETCH_STACK_SLOT:
		return read_stack_slot(ctx, arg->number, &operand->value);
	case FETCH_ARGUMENT:
		return read_argument(ctx, arg->number - 1, &operand->value);
	case FETCH_RETVAL:
		return ctx->convention &&
		       read_register(ctx, ctx->convention->result, &operand->value);
	default:
		return true;
	}
}

static struct ptd_field copy_string(const struct fetch_context *ctx, const char *name,
				    struct span text)
{
	const char *copy = span_copy(&ctx->out->storage, text);

	ctx->out->failed |= !copy;
	return copy ? field_bytes(name, PTD_FIELD_STRING, copy, text.size) : field_null(name);
}

/* A string that runs off the end of the dump is not known either. */
static struct ptd_field string_at(const struct fetch_context *ctx, const char *name, u64 address)
{
	struct span memory = memory_at(ctx, address),
		    text = span_of_string(memory.data, memory.size);

	return text.size < memory.size ? copy_string(ctx, name, text) : field_null(name);
}

static struct ptd_field number_in(const struct fetch_context *ctx, const char *name,
				  const struct fetch_type *type, unsigned int size,
				  struct fetch_operand operand)
{
	if (!load(ctx, &operand, size))
		return field_null(name);
	if (type->field == PTD_FIELD_SIGNED)
		return field_number(name, type->field, (u64)sign_extend(operand.value, 8 * size));
	return field_number(name, type->field,
			    zero_extend(operand.value >> type->bit_offset,
					type->bit_width ? type->bit_width : 8 * size));
}

/* The elements of a string array are pointers. */
static void add_array(const struct fetch_context *ctx, const struct probe_arg *arg,
		      unsigned int size, struct fetch_operand element)
{
	size_t first = ctx->out->fields.count;

	for (unsigned int i = 0; i < arg->type.count; i++, element.value += size) {
		struct fetch_operand pointer = element;

		if (arg->type.field != PTD_FIELD_STRING)
			field_list_add(ctx->out, number_in(ctx, NULL, &arg->type, size, element));
		else if (load(ctx, &pointer, size))
			field_list_add(ctx->out, string_at(ctx, NULL, pointer.value));
		else
			field_list_add(ctx->out, field_null(NULL));
	}
	field_list_group(ctx->out, first, arg->name, PTD_FIELD_ARRAY);
}

static bool locate(const struct fetch_context *ctx, const struct probe_arg *arg,
		   struct fetch_operand *operand)
{
	if (!read_source(ctx, arg, operand))
		return false;
	for (unsigned int i = 0; i < arg->depth; i++) {
		if (!load(ctx, operand, ctx->word_size))
			return false;
		*operand = (struct fetch_operand){ operand->value + (u64)arg->offsets[i], true };
	}
	return true;
}

static void evaluate(const struct fetch_context *ctx, const struct probe_arg *arg)
{
	const struct fetch_type *type = &arg->type;
	bool is_word =
		!type->size || type->by_name || (!type->given && arg->source != FETCH_IMMEDIATE);
	unsigned int size = is_word ? ctx->word_size : type->size;
	struct ptd_field field = field_null(arg->name);
	struct fetch_operand operand;

	if (arg->source == FETCH_TEXT) {
		field = field_bytes(arg->name, PTD_FIELD_STRING, arg->text, strlen(arg->text));
	} else if (arg->source == FETCH_COMM) {
		if (ctx->state->comm)
			field = copy_string(ctx, arg->name, span_of(ctx->state->comm));
	} else if (locate(ctx, arg, &operand)) {
		if (!type->count) {
			field = type->size ? number_in(ctx, arg->name, type, size, operand)
					   : string_at(ctx, arg->name, operand.value);
		} else if (memory_at(ctx, operand.value).size) {
			add_array(ctx, arg, size, operand);
			return;
		}
	}
	field_list_add(ctx->out, field);
}

void fetch_set_evaluate(const struct fetch_set *set, const struct fetch_state *state,
			struct field_list *out)
{
	struct fetch_context ctx = {
		.state = state,
		.convention = calling_convention(set->arch, state->abi),
		.word_size = state->abi & REGS_ABI_32 ? 4 : 8,
		.address_bits = state->abi & REGS_ABI_32  ? 32
				: set->arch == ARCH_ARM64 ? ARM64_ADDRESS_BITS
							  : 64,
		.out = out,
	};

	vec_for_each(arg, &set->args)
		evaluate(&ctx, arg);
}
