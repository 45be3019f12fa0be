// SPDX-License-Identifier: GPL-2.0-only
#include "calls/pairs.h"

#include "event/event_name.h"

/* What one event does: a bit for each pair that it is that end of. */
struct pair_role {
	u64 ends[PAIR_ENDS];
	const char *name;
	const struct function *function;
};

struct keyed_call {
	struct call call;
	const struct pair_role *role;
	u64 number; /* in the order of entry */
	u64 hash;
	struct keyed_call *older, *newer;
	struct keyed_call *next, *last; /* with the same hash; only the first knows the last */
	size_t key_size;
	char key[];
};

/* The call that last ended on a CPU is kept back, in case a LOST record follows; see loss.h. */
struct held_call {
	struct call call; /* without a function if there is none */
	u64 position;	  /* of its exit */
};

static bool has_event(const struct value_scope *scope, const char *pattern, struct buf *names)
{
	bool found =
		scope->trace && scope->trace->ptwrite && event_name_matches(pattern, "ptwrite");

	vec_for_each(type, &scope->catalog->types) {
		if (!scope_has_samples_of(scope, *type))
			continue;
		found |= event_name_matches(pattern, (*type)->name);
		buf_printf(names, "%s%s", names->size ? ", " : "", (*type)->name);
	}
	vec_for_each(probe, &scope->catalog->probes.probes) {
		if (!scope_has_hits_of(scope, *probe))
			continue;
		found |= event_name_matches(pattern, (*probe)->full_name);
		buf_printf(names, "%s%s", names->size ? ", " : "", (*probe)->full_name);
	}
	return found;
}

static int check_event(const struct value_scope *scope, const char *pattern, struct error *err)
{
	struct buf names = { 0 };
	int result = 0;

	if (!has_event(scope, pattern, &names))
		result = error_fail(err, PTD_E_ARGUMENT,
				    "--pair: no event is called '%.64s'; this recording has %s",
				    pattern, names.size ? buf_string(&names) : "no named events");
	if (result && names.failed)
		result = error_nomem(err);
	buf_free(&names);
	return result;
}

/* The terms of a PMU's event, as in cpu/event=1,umask=2/, have commas of their own. */
static char *comma_between_events(char *text)
{
	char *comma = strchr(text, ',');

	while (comma && memchr(text, '=', (size_t)(comma - text))) {
		size_t slashes = 0;

		for (const char *at = text; at < comma; at++)
			slashes += *at == '/';
		if (slashes % 2 == 0)
			break;
		comma = strchr(comma + 1, ',');
	}
	return comma;
}

static int add_pair(struct pairs *pairs, const char *given, const struct value_scope *scope,
		    struct error *err)
{
	char *entry = arena_copy(&pairs->arena, given, strlen(given));

	if (!entry)
		return error_nomem(err);

	char *exit = comma_between_events(entry);

	if (!exit || exit == entry || !exit[1] || comma_between_events(exit + 1))
		return error_fail(err, PTD_E_ARGUMENT,
				  "--pair needs two events, as in ENTRY,EXIT, not '%s'", given);
	if (pairs->count == PAIRS_MAX)
		return error_fail(err, PTD_E_ARGUMENT, "--pair can be given at most %d times",
				  PAIRS_MAX);
	*exit++ = '\0';
	exit += strspn(exit, " ");
	pairs->events[pairs->count][PAIR_ENTRY] = entry;
	pairs->events[pairs->count++][PAIR_EXIT] = exit;

	int result = check_event(scope, entry, err);

	return result ? result : check_event(scope, exit, err);
}

static int resolve_key(struct pairs *pairs, const char *given, const struct value_scope *scope,
		       struct error *err)
{
	char *rest = arena_copy(&pairs->arena, given, strlen(given));
	int result = rest ? 0 : error_nomem(err);

	while (rest && !result) {
		char *of_exit = strsep(&rest, ",");
		const char *of_entry = strsep(&of_exit, "=");

		if (pairs->key_parts == KEY_PARTS_MAX)
			return error_fail(err, PTD_E_ARGUMENT, "--key takes at most %d names",
					  KEY_PARTS_MAX);

		struct value_ref *part = pairs->key[pairs->key_parts++];

		result = value_resolve(&part[PAIR_ENTRY], scope, "--key", of_entry, err);
		if (!result)
			result = value_resolve(&part[PAIR_EXIT], scope, "--key",
					       of_exit ? of_exit : of_entry, err);
	}
	return result;
}

int pairs_open(struct pairs *pairs, const struct pair_spec *spec, const struct value_scope *scope,
	       struct error *err)
{
	int result = 0;

	for (size_t i = 0; i < spec->count && !result; i++)
		result = add_pair(pairs, spec->pairs[i], scope, err);
	return result || !spec->key ? result : resolve_key(pairs, spec->key, scope, err);
}

void pairs_free(struct pairs *pairs)
{
	while (pairs->oldest) {
		struct keyed_call *open = pairs->oldest;

		pairs->oldest = open->newer;
		call_free_fields(&open->call);
		free(open);
	}
	idmap_for_each(slot, &pairs->held)
		call_free_fields(&((struct held_call *)slot->value)->call);
	idmap_free(&pairs->held);
	idmap_free(&pairs->roles);
	idmap_free(&pairs->by_key);
	vec_free(&pairs->entries);
	buf_free(&pairs->key_bytes);
	arena_free(&pairs->arena);
}

u64 pairs_with_end(const struct pairs *pairs, enum pair_end end, const char *name)
{
	u64 found = 0;

	for (size_t i = 0; i < pairs->count; i++)
		found |= event_name_matches(pairs->events[i][end], name) ? BIT(i) : 0;
	return found;
}

bool pairs_include(const struct pairs *pairs, const char *name)
{
	return name ? pairs_with_end(pairs, PAIR_ENTRY, name) ||
			       pairs_with_end(pairs, PAIR_EXIT, name)
		    : pairs->count;
}

/* NULL if memory ran out. */
static const struct pair_role *role_of(struct pairs *pairs, struct call_tracker *tracker,
				       const char *name)
{
	struct pair_role *role = idmap_get(&pairs->roles, (uintptr_t)name);

	if (likely(role))
		return role;
	role = arena_alloc(&pairs->arena, sizeof(*role));
	if (!role)
		return NULL;
	*role = (struct pair_role){
		{ pairs_with_end(pairs, PAIR_ENTRY, name), pairs_with_end(pairs, PAIR_EXIT, name) },
		name,
		function_named(&tracker->functions, name, strlen(name)),
	};
	return role->function && (!role->ends[PAIR_ENTRY] || vec_push(&pairs->entries, role)) &&
			       idmap_put(&pairs->roles, (uintptr_t)name, role)
		       ? role
		       : NULL;
}

static int note_entry(struct call_tracker *tracker, struct call *call, const struct pair_role *role,
		      const struct ptd_event *event)
{
	call->event = role->name;
	return tracker_collect_fields(tracker, event, NULL, call, &call->fields);
}

static int note_exit(struct call_tracker *tracker, struct call *call, const struct pair_role *role,
		     const struct ptd_event *event)
{
	call->returned = true;
	call->wanted |= tracker_wants_function(tracker, role->function);
	return tracker_collect_fields(tracker, event, NULL, call, &call->return_fields);
}

static int release(struct call_tracker *tracker, struct held_call *held)
{
	int result = held->call.function ? tracker_leave(tracker, &held->call) : 0;

	held->call.function = NULL;
	held->call.fields.elements = held->call.return_fields.elements = NULL;
	return result;
}

/* Takes over the fields of `call`, even if it fails. */
static int hold(struct pairs *pairs, struct call_tracker *tracker, struct call *call,
		const struct ptd_event *exit)
{
	struct held_call *held = idmap_get(&pairs->held, (u32)exit->cpu);

	if (unlikely(!held)) {
		held = arena_alloc(&pairs->arena, sizeof(*held));
		if (!held || !idmap_put(&pairs->held, (u32)exit->cpu, held)) {
			call_free_fields(call);
			return error_nomem(tracker->err);
		}
	}

	int result = release(tracker, held);

	held->call = *call;
	held->position = sample_position(exit);
	return result;
}

int pairs_take_back(struct pairs *pairs, struct call_tracker *tracker, const struct ptd_event *loss)
{
	struct held_call *held = idmap_get(&pairs->held, (u32)loss->cpu);

	if (!held || !is_first_after_loss(held->position, loss->lost.record))
		return 0;
	call_forget_exit(&held->call);
	held->call.span = held->call.in_callees;
	return release(tracker, held);
}

int pairs_release(struct pairs *pairs, struct call_tracker *tracker, u64 time)
{
	int result = 0;

	idmap_for_each(slot, &pairs->held) {
		struct held_call *held = slot->value;

		if (!result && held->call.time + held->call.span <= time)
			result = release(tracker, held);
	}
	return result;
}

static bool is_ended_by(const void *call, const void *role)
{
	return ((const struct open_call *)call)->key &
	       ((const struct pair_role *)role)->ends[PAIR_EXIT];
}

/* An event that is both ends, as in --pair tick,tick, has nothing to close the first time. */
static void count_stray_exit(struct call_tracker *tracker, const struct pair_role *role,
			     const struct ptd_event *event)
{
	tracker->stray_exits += !(role->ends[PAIR_ENTRY] & role->ends[PAIR_EXIT]) &&
				tracker_in_view(tracker, event);
}

static int leave_nested(struct pairs *pairs, struct call_tracker *tracker,
			struct thread_calls *thread, const struct pair_role *role,
			const struct ptd_event *event)
{
	struct tracked_call *open = tracker_search(tracker, thread, is_ended_by, role);

	if (!open) {
		count_stray_exit(tracker, role, event);
		return 0;
	}

	int result = tracker_unwind(tracker, thread, open->call.depth + 1);

	thread_calls_advance(thread, event);
	if (!result)
		result = note_exit(tracker, &open->call, role, event);
	return result ? result : hold(pairs, tracker, tracker_pop(tracker, thread), event);
}

static int follow_nested(struct pairs *pairs, struct call_tracker *tracker,
			 const struct pair_role *role, const struct ptd_event *event)
{
	struct thread_calls *thread;
	int result = tracker_thread(tracker, event, &thread);

	if (!result && role->ends[PAIR_EXIT])
		result = leave_nested(pairs, tracker, thread, role, event);
	if (result || !role->ends[PAIR_ENTRY])
		return result;
	result = tracker_push(tracker, thread, event, role->function, role->ends[PAIR_ENTRY]);
	if (result)
		return result;
	innermost_call(thread)->open.in_kernel = true; /* so that it outlives an exec */
	return note_entry(tracker, &innermost_call(thread)->call, role, event);
}

static void append_key_value(struct buf *bytes, const struct ptd_field *value)
{
	if (value->type == PTD_FIELD_ARRAY || value->type == PTD_FIELD_STRUCT) {
		for (size_t i = 0; i < value->count; i++)
			buf_append(bytes, &value->elements[i].value, sizeof(u64));
	} else if (value->type == PTD_FIELD_STRING || value->type == PTD_FIELD_BYTES) {
		buf_append(bytes, &value->count, sizeof(value->count));
		buf_append(bytes, value->bytes, value->count);
	} else {
		buf_append(bytes, &value->value, sizeof(value->value));
	}
}

/* Puts the event's key in `key_bytes`. False if it lacks a part. */
static bool read_key(struct pairs *pairs, enum pair_end end, const struct ptd_event *event)
{
	pairs->key_bytes.size = 0;
	for (size_t i = 0; i < pairs->key_parts; i++) {
		const struct ptd_field value = event_value(&pairs->key[i][end], event);

		if (value.type == PTD_FIELD_NULL) {
			pairs->keyless++;
			return false;
		}
		append_key_value(&pairs->key_bytes, &value);
	}
	return true;
}

/* Each kind of entry has a list of its own, so that an exit need not search past the others. */
static u64 key_hash(const struct pairs *pairs, const struct pair_role *entry)
{
	return hash_bytes(pairs->key_bytes.data, pairs->key_bytes.size) + entry->function->number;
}

static int enter_keyed(struct pairs *pairs, struct call_tracker *tracker,
		       const struct pair_role *role, const struct ptd_event *event)
{
	if (pairs->open_count == KEYED_CALLS_MAX)
		return error_fail(
			tracker->err, PTD_E_LIMIT,
			"more than %d entries wait for an exit with their --key, which is the limit",
			KEYED_CALLS_MAX);

	int result = tracker_check_room(tracker);

	if (result)
		return result;

	u64 hash = key_hash(pairs, role);
	struct keyed_call *first = idmap_get(&pairs->by_key, hash);
	struct keyed_call *open = malloc(sizeof(*open) + pairs->key_bytes.size);

	if (!open || (!first && !idmap_put(&pairs->by_key, hash, open))) {
		free(open);
		return error_nomem(tracker->err);
	}
	*open = (struct keyed_call){ .role = role,
				     .number = pairs->opened++,
				     .hash = hash,
				     .older = pairs->newest,
				     .last = open,
				     .key_size = pairs->key_bytes.size };
	if (open->key_size)
		memcpy(open->key, pairs->key_bytes.data, open->key_size);
	if (first)
		first->last = first->last->next = open;
	*(pairs->newest ? &pairs->newest->newer : &pairs->oldest) = open;
	pairs->newest = open;
	pairs->open_count++;
	tracker_start(tracker, &open->call, event, role->function);
	tracker_charge(tracker, &open->call, sizeof(*open) + open->key_size);
	open->call.is_keyed = true;
	result = note_entry(tracker, &open->call, role, event);
	return result ? result : tracker_enter(tracker, &open->call, NULL);
}

static void unlink_keyed(struct pairs *pairs, struct keyed_call *open)
{
	struct idmap_slot *slot = idmap_slot(&pairs->by_key, open->hash);
	struct keyed_call *first = slot->value, *before = first;

	if (open != first) {
		while (before->next != open)
			before = before->next;
		before->next = open->next;
		first->last = open->next ? first->last : before;
	} else if (open->next) {
		open->next->last = open->last;
		slot->value = open->next;
	} else {
		idmap_remove(&pairs->by_key, open->hash);
	}
	*(open->older ? &open->older->newer : &pairs->oldest) = open->newer;
	*(open->newer ? &open->newer->older : &pairs->newest) = open->older;
	pairs->open_count--;
}

/* `exit` is NULL if it never returned. */
static int close_keyed(struct pairs *pairs, struct call_tracker *tracker, struct keyed_call *open,
		       const struct ptd_event *exit)
{
	struct call *call = &open->call;

	unlink_keyed(pairs, open);
	call->span = exit ? MAX(exit->time, call->time) - call->time : 0;

	int result = exit ? hold(pairs, tracker, call, exit) : tracker_leave(tracker, call);

	free(open);
	return result;
}

static struct keyed_call *oldest_with_key(const struct pairs *pairs, const struct pair_role *entry)
{
	const struct buf *key = &pairs->key_bytes;
	struct keyed_call *open = idmap_get(&pairs->by_key, key_hash(pairs, entry));

	while (open && (open->role != entry || open->key_size != key->size ||
			(key->size && memcmp(open->key, key->data, key->size) != 0)))
		open = open->next;
	return open;
}

static int leave_keyed(struct pairs *pairs, struct call_tracker *tracker,
		       const struct pair_role *role, const struct ptd_event *event)
{
	struct keyed_call *oldest = NULL;

	vec_for_each(entry, &pairs->entries) {
		struct keyed_call *open = (*entry)->ends[PAIR_ENTRY] & role->ends[PAIR_EXIT]
						  ? oldest_with_key(pairs, *entry)
						  : NULL;

		if (open && (!oldest || open->number < oldest->number))
			oldest = open;
	}
	if (!oldest) {
		count_stray_exit(tracker, role, event);
		return 0;
	}

	int result = note_exit(tracker, &oldest->call, role, event);

	return result ? result : close_keyed(pairs, tracker, oldest, event);
}

static int follow_keyed(struct pairs *pairs, struct call_tracker *tracker,
			const struct pair_role *role, const struct ptd_event *event)
{
	int result = 0;

	if (role->ends[PAIR_EXIT] && read_key(pairs, PAIR_EXIT, event))
		result = leave_keyed(pairs, tracker, role, event);
	if (!result && role->ends[PAIR_ENTRY] && read_key(pairs, PAIR_ENTRY, event))
		result = enter_keyed(pairs, tracker, role, event);
	return pairs->key_bytes.failed ? error_nomem(tracker->err) : result;
}

int pairs_follow(struct pairs *pairs, struct call_tracker *tracker, const struct ptd_event *event)
{
	const char *name = ptd_event_name(event);

	if (!name)
		return NO_BOUNDARY;

	const struct pair_role *role = role_of(pairs, tracker, name);

	if (!role)
		return error_nomem(tracker->err);
	if (!role->ends[PAIR_ENTRY] && !role->ends[PAIR_EXIT])
		return NO_BOUNDARY;
	return pairs->key_parts ? follow_keyed(pairs, tracker, role, event)
				: follow_nested(pairs, tracker, role, event);
}

int pairs_abandon_keyed(struct pairs *pairs, struct call_tracker *tracker)
{
	int result = 0;

	for (struct keyed_call *open = pairs->oldest, *newer; open && !result; open = newer) {
		newer = open->newer;
		result = close_keyed(pairs, tracker, open, NULL);
	}
	return result;
}
