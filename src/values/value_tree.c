// SPDX-License-Identifier: GPL-2.0-only
#include "values/value_tree.h"

#include "data/sample_fields.h"
#include "probe/registers.h"
#include "stacks/walk.h"
#include "values/field_value.h"

static void add_text(struct field_list *list, const char *name, const char *text)
{
	if (text)
		field_list_add(list, field_bytes(name, PTD_FIELD_STRING, text, strlen(text)));
}

static void add_line(struct field_list *list, struct source_line line)
{
	add_text(list, "file", line.file);
	if (line.file)
		field_list_add(list, field_number("line", PTD_FIELD_UNSIGNED, line.line));
}

/* `inlines`, `file` and `line`. Returns where the frame lies. */
static struct location add_source(const struct ptd_event *event, struct stack_frame frame,
				  struct field_list *list)
{
	struct function_walk walk =
		function_walk_start(event, frame, event_stack_options(event)->srcline);
	struct frame_function function = { 0 };
	size_t first = list->fields.count;

	while (function_walk_next(&walk, &function) && function.is_inlined) {
		size_t own = list->fields.count;

		add_text(list, "sym", function.symbol ? function.symbol->name : NULL);
		add_line(list, function.line);
		field_list_group(list, own, NULL, PTD_FIELD_STRUCT);
	}
	if (list->fields.count > first)
		field_list_group(list, first, "inlines", PTD_FIELD_ARRAY);
	add_line(list, function.line);
	return walk.location;
}

static void add_frame(const struct ptd_event *event, struct stack_frame frame,
		      struct field_list *list)
{
	size_t first = list->fields.count;

	field_list_add(list, field_number("ip", PTD_FIELD_HEX, frame.address));

	struct location location = add_source(event, frame, list);

	if (location.symbol) {
		add_text(list, "sym", location.symbol->name);
		field_list_add(list, field_number("symoff", PTD_FIELD_UNSIGNED, location.offset));
	}
	add_text(list, "dso", location.mapping ? binary_name(location.mapping->binary) : NULL);
	field_list_group(list, first, NULL, PTD_FIELD_STRUCT);
}

static void add_stack(const struct ptd_event *event, struct field_list *list)
{
	struct stack_walk walk = stack_walk_start(event);
	struct stack_frame frame;
	size_t first = list->fields.count;

	if (!event_has_stack(event)) {
		if (event_is_sample(event) && event_stack_options(event)->srcline)
			add_source(event, event_own_frame(event), list);
		return;
	}
	while (stack_walk_next(&walk, &frame))
		add_frame(event, frame, list);
	field_list_group(list, first, "callchain", PTD_FIELD_ARRAY);
	if (walk.stack_end != STACK_WHOLE)
		add_text(list, "callchain_end", stack_end_name(walk.stack_end));
}

static void add_register_set(const struct ptd_event *event, const char *name,
			     const struct sample_regs *regs, u64 valid, struct field_list *list)
{
	size_t first = list->fields.count;

	if (!regs->abi)
		return;
	for (u64 left = regs->mask & valid, value = 0; left; left &= left - 1) {
		unsigned int bit = lowest_bit(left);

		sample_register(regs, event->sample.values->swap, bit, &value);
		field_list_add(
			list,
			field_number(register_in_sample(event->scratch->arch, regs->abi, bit)->name,
				     PTD_FIELD_HEX, value));
	}
	field_list_group(list, first, name, PTD_FIELD_STRUCT);
}

static void add_registers(const struct ptd_event *event, struct field_list *list)
{
	const struct sample_event *sample = &event->sample;

	if (event_is_sample(event) && sample->parts & PERF_SAMPLE_REGS_USER)
		add_register_set(event, "uregs", &sample->values->user_regs, UINT64_MAX, list);
	if (event_is_sample(event) && sample->parts & PERF_SAMPLE_REGS_INTR)
		add_register_set(event, "iregs", &sample->values->intr_regs,
				 sample_valid_registers(sample), list);
}

static void add_branch_stack(const struct ptd_event *event, struct field_list *list)
{
	if (event_is_sample(event) && event->sample.parts & PERF_SAMPLE_BRANCH_STACK)
		branch_stack_field(event->sample.values, list);
}

static void add_branch_flags(const struct ptd_event *event, struct field_list *list)
{
	const char *words[BRANCH_WORDS_MAX];
	size_t first = list->fields.count;

	if (event->kind != PTD_EVENT_BRANCH)
		return;
	for (size_t i = 0, count = branch_flag_words(event->branch.flags, words); i < count; i++)
		add_text(list, NULL, words[i]);
	field_list_group(list, first, "flags", PTD_FIELD_ARRAY);
}

/* The fields of a PTWRITE or a loss are keys of the event itself, and not under `fields`. */
static void add_fields(const struct ptd_event *event, struct field_list *list)
{
	const struct field_list *fields = event_fields(event);
	size_t first = list->fields.count;

	vec_for_each(field, &fields->fields)
		field_list_add(list, *field);
	if (fields->fields.count && event->kind != PTD_EVENT_PTWRITE &&
	    event->kind != PTD_EVENT_LOST)
		field_list_group(list, first, "fields", PTD_FIELD_STRUCT);
}

/* Each function adds those of its keys that the event has. */
static const struct value_group {
	void (*add)(const struct ptd_event *event, struct field_list *list);
	const char *keys[6];
} groups[] = {
	{ add_stack, { "callchain", "callchain_end", "inlines", "file", "line" } },
	{ add_registers, { "uregs", "iregs" } },
	{ add_branch_stack, { "branch_stack" } },
	{ add_branch_flags, { "flags" } },
	{ add_fields, { "fields" } },
};

/* Drops the fields from `first` on, but for the one called `name`. False if there is none. */
static bool keep_only(struct field_list *list, size_t first, const char *name)
{
	size_t end = list->fields.count;

	list->fields.count = first;
	for (size_t i = first; i < end && list->fields.count == first; i++)
		if (!strcmp(list->fields.items[i].name, name))
			list->fields.items[list->fields.count++] = list->fields.items[i];
	return list->fields.count > first;
}

static bool add_builtin(const struct ptd_event *event, enum value_id id, struct field_list *list)
{
	struct ptd_field value = event_builtin(id, event);

	if (value.type == PTD_FIELD_STRING && !(builtin_values[id].flags & VALUE_LASTS)) {
		value.bytes = arena_copy(&list->storage, value.bytes, value.count);
		list->failed |= !value.bytes;
	}
	if (value.type != PTD_FIELD_NULL)
		field_list_add(list, value);
	return value.type != PTD_FIELD_NULL;
}

static void add_named_field(const struct ptd_event *event, const char *name,
			    struct field_list *list)
{
	struct ptd_field field;

	if (!field_value_find(event, name, &field))
		return;
	/* The caller's text need not last as long as the event. */
	if (field.name == name)
		field.name = arena_copy(&list->storage, name, strlen(name));
	list->failed |= !field.name;
	field_list_add(list, field);
}

void event_add_value(const struct ptd_event *event, const char *name, struct field_list *list)
{
	enum value_id id = builtin_value_named(name);
	size_t first = list->fields.count;

	for (const struct value_group *group = groups; group < groups + ARRAY_SIZE(groups);
	     group++) {
		for (const char *const *key = group->keys; *key; key++) {
			if (strcmp(*key, name) != 0)
				continue;
			group->add(event, list);
			if (keep_only(list, first, name))
				return;
		}
	}
	if (id == BUILTIN_VALUES || !add_builtin(event, id, list))
		add_named_field(event, name, list);
}

void event_add_all_values(const struct ptd_event *event, struct field_list *list)
{
	size_t first = list->fields.count;

	for (enum value_id id = 0; id < BUILTIN_VALUES; id++) {
		u32 flags = builtin_values[id].flags;

		if (!(flags & VALUE_DERIVED) && id != VALUE_FLAGS &&
		    !(flags & VALUE_OF_BRANCH && event_is_sample(event)))
			add_builtin(event, id, list);
	}
	for (size_t i = 0; i < ARRAY_SIZE(groups); i++)
		groups[i].add(event, list);
	field_list_group(list, first, NULL, PTD_FIELD_STRUCT);
}
