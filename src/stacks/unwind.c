// SPDX-License-Identifier: GPL-2.0-only
#include "stacks/unwind.h"

#include "stacks/unwind_code.h"

#define SITE_SLOTS 4096

/* A frame pointer further than this past the dump is more likely some other number. */
#define STACK_SIZE_USUAL (8 * MIB)

/* Pointer authentication signs the bits above these. No recording says how many there are. */
#define ARM64_ADDRESS_BITS 48

/* What x86's ax holds, negated, during a system call. */
#define X86_ENOSYS 38

static const struct unwind_abi x86_64_abi = {
	.word_size = 8,
	.sp = 7,
	.fp = 6,
	.pc = 16,
	.return_register = 16,
	.sampled_count = 17,
	.sample_bits = { 0, 3, 2, 1, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23, 8 },
};

static const struct unwind_abi i386_abi = {
	.word_size = 4,
	.sp = 4,
	.fp = 5,
	.pc = 8,
	.return_register = 8,
	.sampled_count = 9,
	.sample_bits = { 0, 2, 3, 1, 7, 6, 4, 5, 8 },
};

/* perf numbers its registers as DWARF does. */
static const struct unwind_abi arm64_abi = {
	.is_arm64 = true,
	.word_size = 8,
	.sp = 31,
	.fp = 29,
	.pc = 32,
	.return_register = 30,
	.sampled_count = UNWIND_REGISTERS,
};

struct unwound_frame {
	u64 address;
	bool is_return_address; /* else the instruction at `address` is the one that was to run */
};

enum __attribute__((packed)) call_check {
	CALL_UNCHECKED,
	CALL_PRECEDES,
	CALL_ABSENT,
};

/* All that the unwinder needs about one address in one address space. */
struct unwind_site {
	const struct maps *maps;
	u64 address;
	const struct frame_rule *rule; /* NULL if there is no way on */
	const struct mapping *mapping;
	u8 key_flags; /* see site_flags(); zero in a free slot */
	enum code_origin origin;
	enum call_check call;
	bool is_planted; /* a return address that no call left: it starts a trampoline */
};

struct unwinding {
	struct unwinder *unwinder;
	const struct context *context;
	bool out_of_memory;
	struct unwind_state state;
};

void unwinder_free(struct unwinder *unwinder)
{
	vec_free(&unwinder->chain);
	free(unwinder->sites);
	idmap_free(&unwinder->inferred_rules);
	idmap_free(&unwinder->layouts);
	arena_free(&unwinder->arena);
}

static struct code_site code_at(const struct unwinding *u, const struct unwind_site *site,
				bool is_return_address)
{
	return (struct code_site){
		.abi = u->state.abi,
		.binary = site->mapping->binary,
		.position = site->address - site->mapping->bias,
		.origin = site->origin,
		.is_return_address = is_return_address,
		.layouts = &u->unwinder->layouts,
		.arena = &u->unwinder->arena,
	};
}

static const struct frame_rule *infer_rule(struct unwinding *u, const struct code_site *code)
{
	struct unwinder *unwinder = u->unwinder;
	union frame_rule_buffer buffer;

	if (code->origin == CODE_IN_MISSING_FILE || code->origin == CODE_NONE ||
	    !infer_frame_rule(code, &buffer))
		return NULL;

	const struct frame_rule *rule =
		frame_rule_share(&buffer.rule, &unwinder->inferred_rules, &unwinder->arena);

	u->out_of_memory |= !rule;
	return rule;
}

/*
 * For a return address that no rule precedes. If no call does either, it is the entry of a
 * trampoline: a signal's, or the one with which makecontext() starts a stack. Else NULL.
 */
static const struct frame_rule *trampoline_rule(const struct code_site *code)
{
	static const struct frame_rule outermost = { .is_outermost = true };
	const struct frame_rule *rule = binary_find_frame_rule(code->binary, code->position).rule;

	if (!rule || may_follow_call(code))
		return NULL;
	return rule->is_signal ? rule : &outermost;
}

/* A call can be the last instruction of its function, so a return address is looked up less one. */
static NOINLINE void fill_site(struct unwinding *u, struct unwind_site *site,
			       bool is_return_address)
{
	u64 address = site->address - is_return_address;

	site->mapping = context_find(u->context, address, false).mapping;
	if (!site->mapping)
		return;

	struct frame_lookup found =
		binary_find_frame_rule(site->mapping->binary, address - site->mapping->bias);

	site->origin = found.origin;

	struct code_site code = code_at(u, site, is_return_address);

	site->rule = found.rule;
	if (!site->rule && is_return_address) {
		site->rule = trampoline_rule(&code);
		site->is_planted = site->rule;
	}
	if (!site->rule)
		site->rule = infer_rule(u, &code);
	site->is_planted |= site->rule && site->rule->is_signal;
}

static u8 site_flags(const struct unwinding *u, bool is_return_address)
{
	return u->state.abi->word_size | is_return_address;
}

static ALWAYS_INLINE struct unwind_site *find_site(struct unwinding *u, struct unwound_frame frame)
{
	const struct maps *maps = u->context->user;
	u64 hash = hash_u64(frame.address + (uintptr_t)maps);
	struct unwind_site *site = &u->unwinder->sites[(hash >> 32) % SITE_SLOTS];
	u8 flags = site_flags(u, frame.is_return_address);

	/* With `eventual`, the maps alone do not decide the answer, so it is not kept. */
	if (unlikely(site->address != frame.address || site->maps != maps ||
		     site->key_flags != flags || u->context->eventual)) {
		*site = (struct unwind_site){ .maps = maps,
					      .address = frame.address,
					      .key_flags = u->context->eventual ? 0 : flags };
		fill_site(u, site, frame.is_return_address);
	}
	return site;
}

/* What an inferred rule gives is believed only if it lies just after a call. */
static bool is_plausible(struct unwinding *u, struct unwind_site *site, bool is_return_address)
{
	if (!is_return_address || (site->rule && site->rule->is_signal))
		return true;
	if (site->call == CALL_UNCHECKED) {
		struct code_site code = code_at(u, site, true);

		site->call = may_follow_call(&code) ? CALL_PRECEDES : CALL_ABSENT;
	}
	return site->call == CALL_PRECEDES;
}

static bool evaluate(struct unwind_state *state, const struct frame_rule *rule,
		     struct value_rule how, const u64 *cfa, u64 *value)
{
	return unwind_evaluate(state, (struct span){ rule->expressions + how.offset, how.operand },
			       cfa, value);
}

/*
 * After an arm64 frame that was left by its frame pointer, the stack pointer is unknown. But a
 * caller that saved the frame pointer has it pointing at that slot.
 */
static bool find_cfa_without_sp(const struct unwind_state *state, const struct frame_rule *rule,
				u64 *cfa)
{
	for (const struct value_rule *how = rule->changed; how < rule->changed + rule->count;
	     how++) {
		if (how->target == state->abi->fp && how->source == VALUE_AT_CFA &&
		    unwind_register(state, how->target, cfa)) {
			*cfa -= (u64)how->offset;
			return true;
		}
	}
	return false;
}

static bool find_cfa(struct unwind_state *state, const struct frame_rule *rule, u64 *cfa)
{
	if (rule->cfa.source == VALUE_EXPRESSION)
		return evaluate(state, rule, rule->cfa, NULL, cfa);
	if (!unwind_register(state, rule->cfa.operand, cfa))
		return rule->cfa.operand == state->abi->sp && find_cfa_without_sp(state, rule, cfa);
	*cfa = unwind_word(state, *cfa + (u64)rule->cfa.offset);
	return true;
}

static ALWAYS_INLINE bool read_saved(struct unwind_state *state, const struct frame_rule *rule,
				     u8 target, u64 address, u64 *value)
{
	/* gcc's epilogues go on naming the slot of a register that is already popped. */
	if (unlikely(unwind_word(state, address) < state->dump_start) &&
	    state->registers[state->abi->sp] == state->dump_start &&
	    target != rule->return_register)
		return unwind_register(state, target, value);
	return unwind_read(state, address, state->abi->word_size, value);
}

static ALWAYS_INLINE bool find_value(struct unwind_state *state, const struct frame_rule *rule,
				     struct value_rule how, u64 cfa, u64 *value)
{
	if (likely(how.source == VALUE_AT_CFA))
		return read_saved(state, rule, how.target, cfa + (u64)how.offset, value);
	switch (how.source) {
	case VALUE_CFA:
		*value = unwind_word(state, cfa + (u64)how.offset);
		return true;
	case VALUE_REGISTER:
		return unwind_register(state, how.operand, value);
	case VALUE_AT_EXPRESSION:
		return evaluate(state, rule, how, &cfa, value) &&
		       read_saved(state, rule, how.target, *value, value);
	case VALUE_EXPRESSION:
		return evaluate(state, rule, how, &cfa, value);
	default:
		return false;
	}
}

/* Turns the registers into the caller's. False if its address cannot be found. */
static bool apply_rule(struct unwind_state *state, const struct frame_rule *rule, u64 cfa)
{
	const struct unwind_abi *abi = state->abi;
	u64 values[RULE_REGISTERS], known = state->known | BIT(abi->sp);

	/* Nothing says where an inferred frame keeps the other registers. */
	if (rule->is_inferred)
		known &= BIT(abi->fp) | BIT(abi->return_register) |
			 (rule->lacks_sp ? 0 : BIT(abi->sp));
	known &= ~BIT(abi->pc);
	for (size_t i = 0; i < rule->count; i++) {
		u64 bit = BIT(rule->changed[i].target);

		values[i] = 0;
		known = find_value(state, rule, rule->changed[i], cfa, &values[i]) ? known | bit
										   : known & ~bit;
	}
	state->registers[abi->sp] = cfa;
	for (size_t i = 0; i < rule->count; i++)
		state->registers[rule->changed[i].target] = values[i];

	u64 address = state->registers[rule->return_register];

	if (!(known & BIT(rule->return_register)))
		return false;
	state->registers[abi->pc] =
		abi->is_arm64 ? zero_extend(address, ARM64_ADDRESS_BITS) : address;
	/* The call overwrote the caller's link register. */
	state->known =
		(rule->is_signal ? known : known & ~BIT(abi->return_register)) | BIT(abi->pc);
	return true;
}

/* Steps to the caller. False, with `end` set, if there is none or it cannot be found. */
static bool step(struct unwind_state *state, const struct frame_rule *rule, bool is_return_address,
		 enum stack_end *end)
{
	u64 sp = state->registers[state->abi->sp], cfa = 0;

	*end = STACK_WHOLE;
	if (rule->is_outermost)
		return false;
	state->ran_past_dump = false;

	/* Only a function that made no call can have a frame of no size. */
	bool has_cfa = find_cfa(state, rule, &cfa);
	bool rises = rule->is_signal || cfa > sp || (cfa == sp && !is_return_address);

	if (has_cfa && rises && apply_rule(state, rule, cfa))
		return state->registers[state->abi->pc];
	*end = state->ran_past_dump &&
			       (!has_cfa || !rule->is_inferred || cfa - sp < STACK_SIZE_USUAL)
		       ? STACK_END_DUMP
		       : STACK_END_NO_CFI;
	return false;
}

static bool add_frame(struct unwinding *u, u64 address, bool is_return_address)
{
	struct unwinder *unwinder = u->unwinder;

	u->out_of_memory |=
		!((is_return_address || vec_push(&unwinder->chain, PERF_CONTEXT_USER)) &&
		  vec_push(&unwinder->chain, address));
	return !u->out_of_memory;
}

static enum stack_end unwind(struct unwinding *u)
{
	struct unwind_state *state = &u->state;
	const struct unwind_abi *abi = state->abi;
	struct unwound_frame frame = { state->registers[abi->pc], false };
	bool needs_proof = false;
	enum stack_end end;

	/* Each frame takes stack, so only damaged signal frames, which loop, reach the limit. */
	for (size_t left = state->dump.size / abi->word_size + 2;
	     left && frame.address < PERF_CONTEXT_MAX; left--) {
		struct unwind_site *site = find_site(u, frame);
		const struct frame_rule *rule = site->rule;
		bool is_code = site->mapping && site->origin != CODE_NONE;

		if (unlikely(!is_code && u->unwinder->chain.count) ||
		    (unlikely(needs_proof) && !is_plausible(u, site, frame.is_return_address)))
			break;
		if (!add_frame(u, frame.address, frame.is_return_address && !site->is_planted))
			break;
		u->unwinder->last_binary = site->mapping ? site->mapping->binary : NULL;
		if (!rule)
			return !site->mapping || site->origin == CODE_IN_MISSING_FILE
				       ? STACK_END_NO_BINARY
				       : STACK_END_NO_CFI;
		needs_proof = rule->is_inferred || !(state->known & BIT(abi->sp));
		if (!step(state, rule, frame.is_return_address, &end))
			return end;
		frame = (struct unwound_frame){ state->registers[abi->pc], !rule->is_signal };
	}
	return STACK_END_NO_CFI;
}

/*
 * Late in execve the maps are the new program's, and the registers still the old one's. Their
 * address then lies in no code, or not after the system call that they claim to be in.
 */
static bool has_stale_registers(struct unwinding *u)
{
	const struct unwind_state *state = &u->state;
	const struct unwind_site *site =
		find_site(u, (struct unwound_frame){ state->registers[state->abi->pc], false });
	u64 ax;

	if (state->abi->is_arm64)
		return !site->mapping;
	if (!unwind_register(state, 0, &ax) || ax != unwind_word(state, (u64)-X86_ENOSYS))
		return false;
	if (!site->mapping)
		return true;

	const struct code_site code = code_at(u, site, false);

	return !may_follow_syscall(&code);
}

static const struct unwind_abi *abi_of(enum arch arch, const struct sample_regs *regs)
{
	if (arch == ARCH_X86 && regs->abi)
		return regs->abi & REGS_ABI_32 ? &i386_abi : &x86_64_abi;
	return arch == ARCH_ARM64 && regs->abi & REGS_ABI_64 ? &arm64_abi : NULL;
}

static void load_registers(struct unwind_state *state, const struct sample *sample)
{
	const struct unwind_abi *abi = state->abi;

	for (unsigned int i = 0; i < abi->sampled_count; i++) {
		u64 value;

		if (sample_register(&sample->user_regs, sample->swap,
				    abi->is_arm64 ? i : abi->sample_bits[i], &value)) {
			state->registers[i] = unwind_word(state, value);
			state->known |= BIT(i);
		}
	}
	state->dump = sample->stack;
	state->dump_start = state->registers[abi->sp];
}

static bool has_sites(struct unwinder *unwinder)
{
	if (!unwinder->sites)
		unwinder->sites = calloc(SITE_SLOTS, sizeof(*unwinder->sites));
	return unwinder->sites;
}

bool unwind_sample(struct unwinder *unwinder, const struct context *context, enum arch arch,
		   const struct sample *sample, bool in_kernel)
{
	const struct unwind_abi *abi = abi_of(arch, &sample->user_regs);
	struct unwinding u = { unwinder, context, .state.abi = abi };

	unwinder->chain.count = 0;
	unwinder->last_binary = NULL;
	if (!has_sites(unwinder))
		return false;
	if (abi)
		load_registers(&u.state, sample);
	if (abi && u.state.known & BIT(abi->pc) && u.state.known & BIT(abi->sp)) {
		unwinder->end = in_kernel && has_stale_registers(&u) ? STACK_WHOLE : unwind(&u);
		return !u.out_of_memory;
	}
	/* A kernel thread has no user registers, and nothing to miss. */
	unwinder->end = in_kernel && !sample->user_regs.abi ? STACK_WHOLE : STACK_END_NO_UNWINDER;
	return in_kernel || !sample->ip || sample->ip >= PERF_CONTEXT_MAX ||
	       add_frame(&u, sample->ip, false);
}

bool unwind_leaf_caller(struct unwinder *unwinder, const struct context *context,
			const struct sample *sample, u64 ip, u64 *caller)
{
	const struct unwind_abi *abi = abi_of(ARCH_ARM64, &sample->user_regs);
	struct unwinding u = { unwinder, context, .state.abi = abi };
	u64 link;

	*caller = 0;
	if (!abi || !sample_register(&sample->user_regs, sample->swap, abi->return_register, &link))
		return true;
	if (!has_sites(unwinder))
		return false;

	const struct frame_rule *rule = find_site(&u, (struct unwound_frame){ ip, false })->rule;
	bool is_saved =
		!rule || rule->is_outermost || rule->return_register != abi->return_register;

	for (size_t i = 0; !is_saved && i < rule->count; i++)
		is_saved = rule->changed[i].target == abi->return_register;
	if (!is_saved)
		*caller = zero_extend(link, ARM64_ADDRESS_BITS);
	return !u.out_of_memory;
}
