/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The calls that each thread is in, for `calls`, --call-trace and --itrace=g. An owner that keeps
 * more about a thread or a call puts these structs at the start of its own.
 */
#ifndef PTD_STACKS_CALL_STACK_H
#define PTD_STACKS_CALL_STACK_H

#include "base/idmap.h"
#include "event/event.h"

#define CALL_DEPTH_MAX 65536

struct open_call {
	u64 key; /* what its exit will name: a return address, a function or a system call */
	bool in_kernel;
	bool left_the_trace;
	bool is_interrupt;
	bool is_syscall;
};

/* A retpoline that a thread is in: see call_stack_pass_thunks(). */
struct open_thunk {
	u64 from; /* of the call or jump that entered it */
	u64 return_to;
	u32 depth;
	bool is_call;
};

struct call_stack {
	char *calls;
	size_t call_size;
	size_t depth;
	size_t capacity;
	size_t thunk_count;
	struct open_thunk thunks[3]; /* one for the thread, one for an interrupt, one for an NMI */
};

/* Zero it and set the two sizes, which are those of the owner's structs. */
struct call_stacks {
	size_t stack_size, call_size;
	struct idmap by_thread;
	VEC(struct call_stack *) all;
	u64 search_steps, searches;
	struct arena arena;
};

/* The stack of the event's thread, zeroed if it is new. NULL if memory ran out. */
void *call_stack_of(struct call_stacks *stacks, const struct ptd_event *event);

static inline void *call_at(const struct call_stack *stack, size_t depth)
{
	return stack->calls + depth * stack->call_size;
}

static inline void *call_stack_top(const struct call_stack *stack)
{
	return stack->depth ? call_at(stack, stack->depth - 1) : NULL;
}

/* Room for a call at the top, to be filled in. NULL if memory ran out. */
static inline void *call_stack_push(struct call_stack *stack)
{
	if (unlikely(stack->depth == stack->capacity) &&
	    !vec_grow(&stack->calls, &stack->capacity, stack->depth + 1, stack->call_size))
		return NULL;
	return call_at(stack, stack->depth++);
}

/* One more than the depth of the innermost call for which `matches` holds; zero if none does. */
typedef bool call_match_fn(const void *call, const void *ctx);
size_t call_stack_search(struct call_stacks *stacks, const struct call_stack *stack,
			 call_match_fn *matches, const void *ctx);

/* For a search by the u64 at `address`. After a longjmp, one return leaves several calls. */
bool call_returns_to(const void *call, const void *address);

void call_stack_free(struct call_stack *stack);
void call_stacks_free(struct call_stacks *stacks);

/*
 * The rest is what the branches of a trace do to a stack. Calls do not simply pair with returns:
 * a retpoline returns to its callee, and the kernel can go back to user code at any address.
 */

/*
 * Is to see each branch of a thread first. False for one into or inside a retpoline. The one that
 * leaves it is rewritten as the indirect call or jump that the retpoline stands for.
 */
bool call_stack_pass_thunks(struct call_stack *stack, const struct ptd_event *event,
			    struct branch_event *branch);

/* Code calls its next instruction to learn its own address. A guest is no callee either. */
static inline bool branch_opens_call(const struct branch_event *branch)
{
	return branch->flags & BRANCH_CALL && branch->to != branch->return_to &&
	       !(branch->flags & (BRANCH_VM_ENTRY | BRANCH_VM_EXIT));
}

static inline struct open_call call_opened_by(const struct branch_event *branch)
{
	return (struct open_call){ .key = branch->return_to,
				   .in_kernel = branch->to >> 63,
				   .left_the_trace = branch->flags & BRANCH_TRACE_END,
				   .is_interrupt = branch->flags & BRANCH_INTERRUPT,
				   .is_syscall = branch->flags & BRANCH_SYSCALL };
}

/* How many calls lie below those that the thread has open in the kernel. */
size_t call_stack_user_depth(const struct call_stack *stack);

/*
 * How many calls can be open at a branch. Without the kernel's code its returns are not seen, but
 * a branch in user code shows that they came.
 */
static inline size_t call_stack_depth_at(const struct call_stack *stack,
					 const struct branch_event *branch)
{
	const struct open_call *top = call_stack_top(stack);

	if (likely(!top || !top->in_kernel) || !branch->from)
		return stack->depth;
	return branch->from >> 63 || branch->flags & BRANCH_VM_EXIT ? stack->depth
								    : call_stack_user_depth(stack);
}

/*
 * For a return, or a start of tracing: one more than the depth of the outermost call that is now
 * over. Zero if none is.
 */
size_t call_stack_ended_by(struct call_stacks *stacks, const struct call_stack *stack,
			   const struct branch_event *branch);

/* Whether it tells only of missing code in the kernel or a guest, which ends no call outside. */
static inline bool error_spares_calls(const struct ptd_event *event)
{
	return event->kind == PTD_EVENT_ERROR && event->error.code == TRACE_ERROR_NO_CODE &&
	       (event->error.ip >> 63 || (!event->context->user && !event->context->kernel));
}

/* How many calls are still known to be open after such an error. */
size_t call_stack_depth_after(const struct call_stack *stack, const struct ptd_event *error);

#endif
