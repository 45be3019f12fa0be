// SPDX-License-Identifier: GPL-2.0-only
#include "event/unmatched.h"

#include <stdio.h>

#define KERNEL_COMM_MAX 15
#define NOTICES_MAX 10 /* for one option, whose names can come from a long file */

/* A list that is cut short to fit in a message. */
struct event_names {
	char text[MESSAGE_MAX / 2];
	size_t size;
	size_t left_out;
};

static void add_event_name(struct event_names *names, const char *name)
{
	if (names->left_out || strlen(name) + sizeof(", ") > sizeof(names->text) - names->size)
		names->left_out++;
	else
		names->size += (size_t)snprintf(names->text + names->size,
						sizeof(names->text) - names->size, "%s%s",
						names->size ? ", " : "", name);
}

static void tell_of_event(const struct recording *recording, const struct probe_set *probes,
			  const char *pattern)
{
	struct event_names names = { 0 };

	for (size_t i = 0; probes && i < probes->probes.count; i++)
		if (probes->probes.items[i]->arg_count && probes->probes.items[i]->sites)
			add_event_name(&names, probes->probes.items[i]->full_name);
	vec_for_each(attr, &recording->attrs)
		add_event_name(&names, (*attr)->name);
	notify(&recording->damage.notifier, PTD_NOTICE_INFO,
	       "--event: no event is called '%.100s'%s%s%s", pattern,
	       names.size ? "; this recording has " : "", names.text,
	       names.size && names.left_out ? " and more" : "");
}

void tell_unmatched_names(const struct filter *filter, const struct recording *recording,
			  const struct probe_set *probes)
{
	const struct {
		const struct name_list *list;
		const char *option, *place;
	} options[] = {
		{ &filter->events, "--event", NULL },
		{ &filter->comms, "--comm", "thread" },
		{ &filter->dsos, "--dsos", "binary" },
		{ &filter->symbols, "--symbols", "function" },
	};
	bool is_narrowed = filter->by_time || filter->pids.ids.count || filter->tids.ids.count ||
			   filter->cpus.ids.count;

	/* In the order in which they apply, so that each sees only what those before it left. */
	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		const struct name_list *list = options[i].list;

		for (size_t at = 0, told = 0; at < list->names.count && told < NOTICES_MAX; at++) {
			const char *name = list->names.items[at];

			if (list->has_matched[at])
				continue;
			told++;
			if (list == &filter->events)
				tell_of_event(recording, probes, name);
			else
				notify(&recording->damage.notifier, PTD_NOTICE_INFO,
				       "%s: no event%s is in a %s called '%.200s'%s",
				       options[i].option,
				       is_narrowed ? " that the other options leave" : "",
				       options[i].place, name,
				       list == &filter->comms && strlen(name) > KERNEL_COMM_MAX
					       ? "; the kernel keeps only 15 bytes of a name"
					       : "");
		}
		is_narrowed |= list->names.count;
	}
}
