// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/assembly.h"

#define NESTING_MAX 8

/* A signal handler that writes this many words is taken never to return, as after a longjmp. */
#define INTERRUPTION_WORDS_MAX 65536

/* A trace's times can run a little past those of the records. */
#define DEPARTURE_SLACK 1000000

struct open_hit {
	struct hit hit;
	struct open_hit *older, *newer;
	struct assembler *owner;
	u64 began;	  /* the time of its first span */
	u64 words_before; /* the owner's count at its last word */
	bool in_stub;
	bool after_gap;
};

/* The state of one thread. */
struct assembler {
	const struct thread *thread;
	struct open_hit *open[NESTING_MAX]; /* innermost last */
	unsigned int depth;
	unsigned int suspect_words; /* so many more may belong to a hit whose head was lost */
	bool in_fragment;
	u64 fragment_ip;
	u64 words;
	u64 last_time;
};

/* For this long, whatever ran on a CPU left no trace. */
struct lost_time {
	const struct aux_queue *queue;
	u64 from;
	u64 until;
};

/* One span's way through assembly. */
struct pass {
	struct assembly *assembly;
	struct assembler *assembler;
	struct aux_chunk *chunk;
	const struct context_span *span;
};

static void close_innermost(struct assembly *assembly, struct assembler *assembler,
			    enum hit_state state)
{
	struct open_hit *open = assembler->open[--assembler->depth];

	open->hit.state = state;
	*(open->older ? &open->older->newer : &assembly->oldest) = open->newer;
	*(open->newer ? &open->newer->older : &assembly->newest) = open->older;
}

/* Gives up the hits nested deeper than `depth`. `is_gap` says that words were lost. */
static void abandon(struct assembly *assembly, struct assembler *assembler, unsigned int depth,
		    bool is_gap)
{
	while (assembler->depth > depth) {
		const struct open_hit *open = assembler->open[assembler->depth - 1];
		bool is_lone_word =
			open->hit.count == 1 && open->hit.words[0].has_ip && !open->in_stub;

		close_innermost(assembly, assembler,
				is_lone_word && !is_gap ? HIT_FALSE : HIT_LOST);
	}
}

static void cross_gap(struct assembly *assembly, struct assembler *assembler)
{
	abandon(assembly, assembler, 0, true);
	assembler->suspect_words = PTW_ARGS_MAX;
	assembler->in_fragment = false;
}

static void append_word(struct assembler *assembler, struct open_hit *open,
			const struct aux_item *word)
{
	open->hit.words[open->hit.count++] =
		(struct hit_word){ word->word.payload, word->word.ip, word->size, word->has_ip };
	open->words_before = assembler->words;
}

static bool open_hit(const struct pass *pass, struct aux_item *header, enum word_place place)
{
	struct assembly *assembly = pass->assembly;
	struct assembler *assembler = pass->assembler;
	struct open_hit *open = arena_alloc(&pass->chunk->hits, sizeof(*open));

	if (!open)
		return false;
	if (assembler->depth == NESTING_MAX)
		abandon(assembly, assembler, 0, false);
	*open = (struct open_hit){
		.older = assembly->newest,
		.owner = assembler,
		.began = pass->span->time,
		.in_stub = place == PLACE_STUB,
		.after_gap = assembler->suspect_words,
	};
	/* Only in a damaged trace can a later span have an earlier time. */
	for (struct open_hit *older = open->older; older && older->began > open->began;
	     older = older->older)
		older->began = open->began;
	*(open->older ? &open->older->newer : &assembly->oldest) = open;
	assembly->newest = assembler->open[assembler->depth++] = open;
	append_word(assembler, open, header);
	header->role = WORD_SPLIT_HIT;
	header->word.hit = &open->hit;
	return true;
}

/* Just past a gap, what looks like a header may be an argument, so the stub must bear it out. */
static void add_argument(const struct pass *pass, struct aux_item *word)
{
	struct assembler *assembler = pass->assembler;
	struct open_hit *open = assembler->open[assembler->depth - 1];
	const struct hit *hit = &open->hit;

	append_word(assembler, open, word);
	word->role = WORD_ARGUMENT;
	if (hit->count <= header_arguments(hit->words[0].payload))
		return;

	bool is_doubtful =
		open->after_gap && hit->words[0].has_ip && word->has_ip &&
		!hit_is_verified(hit, header_probe(pass->assembly->probes, hit->words[0].payload));

	close_innermost(pass->assembly, assembler, is_doubtful ? HIT_LOST : HIT_COMPLETE);
	if (!is_doubtful)
		assembler->suspect_words = 0;
}

/* Without addresses, the next word is the next argument, unless its size says otherwise. */
static bool continues_blindly(const struct pass *pass, const struct open_hit *open,
			      const struct aux_item *word)
{
	const struct probe *probe =
		header_probe(pass->assembly->probes, open->hit.words[0].payload);

	if (open->after_gap && looks_like_header(word))
		return false;
	return argument_size_fits(probe, open->hit.count - 1, word->size);
}

/* Leaves the hit that `word` continues innermost. False if there is none. */
static bool find_continued(const struct pass *pass, const struct aux_item *word)
{
	struct assembler *assembler = pass->assembler;

	for (unsigned int depth = assembler->depth; depth; depth--) {
		const struct open_hit *open = assembler->open[depth - 1];
		const struct hit_word *last = &open->hit.words[open->hit.count - 1];

		if (!last->has_ip || !word->has_ip) {
			if (depth == assembler->depth && continues_blindly(pass, open, word))
				return true;
			cross_gap(pass->assembly, assembler);
			return false;
		}
		if (follows_in_stub(last->ip, open->hit.count == 1, word->word.ip)) {
			abandon(pass->assembly, assembler, depth, false);
			return true;
		}
	}
	return false;
}

/* A word from a stub that continues no hit: words were lost, whether or not the trace says so. */
static void add_fragment(const struct pass *pass, struct aux_item *word, bool continues)
{
	struct assembler *assembler = pass->assembler;

	abandon(pass->assembly, assembler, 0, true);
	word->role = continues ? WORD_ARGUMENT : WORD_FRAGMENT;
	assembler->in_fragment = true;
	assembler->fragment_ip = word->word.ip;
}

static bool add_word(const struct pass *pass, struct aux_item *word)
{
	struct assembler *assembler = pass->assembler;
	enum word_place place = word->has_ip ? word_place(&pass->assembly->places,
							  &pass->span->context, word->word.ip)
					     : PLACE_UNKNOWN;
	bool continues_fragment = assembler->in_fragment && word->has_ip &&
				  follows_in_stub(assembler->fragment_ip, false, word->word.ip);
	bool has_memory = true;

	assembler->words++;
	assembler->in_fragment = false;
	if (assembler->depth &&
	    assembler->words - assembler->open[0]->words_before > INTERRUPTION_WORDS_MAX)
		abandon(pass->assembly, assembler, 0, false);

	if (place == PLACE_PROGRAM)
		word->role = WORD_OWN;
	else if (find_continued(pass, word))
		add_argument(pass, word);
	else if (looks_like_header(word) && !continues_fragment)
		has_memory = open_hit(pass, word, place);
	else if (place == PLACE_STUB)
		add_fragment(pass, word, continues_fragment);
	else
		word->role = assembler->suspect_words ? WORD_SUSPECT : WORD_OWN;
	if (assembler->suspect_words)
		assembler->suspect_words--;
	return has_memory;
}

/* Whether the thread was on a CPU, between these times, while that CPU's trace was being lost. */
static bool ran_untraced(struct assembly *assembly, const struct thread *thread, u64 from,
			 u64 until)
{
	vec_for_each(gap, &assembly->gaps) {
		const struct spill_table *sched_rows = &gap->queue->sched_rows;

		if (gap->until <= from || gap->from >= until)
			continue;
		spill_cursor_open(&assembly->sched_rows, sched_rows);
		for (size_t i = spill_count_through(&assembly->sched_rows, gap->from, 0);
		     i < sched_rows->count; i++) {
			const struct sched_row *sched = spill_row(&assembly->sched_rows, i);

			if (sched->arrived >= MIN(until, gap->until))
				break;
			if (sched->thread == thread && sched->arrived > from)
				return true;
		}
	}
	return false;
}

static bool note_gap(struct assembly *assembly, const struct aux_chunk *chunk,
		     const struct aux_item *gap)
{
	u64 needed_from = assembly->oldest ? MIN(assembly->oldest->began, gap->time) : gap->time;
	size_t kept = 0;

	if (gap->reason == GAP_NONE || chunk->queue->cpu < 0 ||
	    !aux_stamps_are_times(assembly->trace))
		return true;
	if (assembly->gaps.count == assembly->gaps.capacity) {
		vec_for_each(earlier, &assembly->gaps)
			if (earlier->until + DEPARTURE_SLACK >= needed_from ||
			    earlier->until == UINT64_MAX)
				assembly->gaps.items[kept++] = *earlier;
		assembly->gaps.count = kept;
		if (!vec_reserve(&assembly->gaps, kept))
			return false;
	}
	return vec_push(&assembly->gaps,
			(struct lost_time){ chunk->queue, gap->time, gap->gap.until });
}

static bool is_settled(const struct assembler *assembler)
{
	return !assembler->depth && !assembler->suspect_words && !assembler->in_fragment;
}

static bool run_pass(const struct pass *pass, struct aux_item *item, const struct aux_item *end)
{
	struct assembly *assembly = pass->assembly;

	while (item < end) {
		if (item->kind == ITEM_GAP) {
			cross_gap(assembly, pass->assembler);
			if (!note_gap(assembly, pass->chunk, item))
				return false;
		} else if (item->kind == ITEM_WORD && !add_word(pass, item)) {
			return false;
		}
		pass->assembler->last_time = item++->time;
		if (is_settled(pass->assembler))
			item = hits_settle(item, end, &pass->span->context, assembly->probes,
					   &assembly->places);
	}
	return true;
}

static void retire_if_settled(struct assembly *assembly, struct assembler *assembler)
{
	if (is_settled(assembler))
		free(idmap_remove(&assembly->unsettled, (uintptr_t)assembler->thread));
}

bool assembly_add(struct assembly *assembly, struct aux_chunk *chunk,
		  const struct context_span *span)
{
	struct assembler *assembler = idmap_get(&assembly->unsettled, (uintptr_t)span->thread);
	u32 first = assembler ? span->first : span->unsettled, end = context_span_end(chunk, span);

	if (first >= end)
		return true;
	if (!assembler) {
		assembler = calloc(1, sizeof(*assembler));
		if (!assembler ||
		    !idmap_put(&assembly->unsettled, (uintptr_t)span->thread, assembler)) {
			free(assembler);
			return false;
		}
		assembler->thread = span->thread;
	}

	const struct pass pass = { assembly, assembler, chunk, span };
	struct aux_item *items = chunk->items.items;

	if (assembler->depth &&
	    ran_untraced(assembly, span->thread, assembler->last_time, items[first].time))
		cross_gap(assembly, assembler);

	bool has_memory = run_pass(&pass, items + first, items + end);

	retire_if_settled(assembly, assembler);
	return has_memory;
}

u64 assembly_waits_since(struct assembly *assembly, u64 now)
{
	while (assembly->oldest) {
		struct assembler *assembler = assembly->oldest->owner;
		const struct thread *thread = assembler->thread;
		bool is_gone = aux_stamps_are_times(assembly->trace) &&
			       thread->left > thread->arrived &&
			       now > MAX(thread->left, assembler->last_time) + DEPARTURE_SLACK;

		if (now != UINT64_MAX && !is_gone)
			return assembly->oldest->began;
		abandon(assembly, assembler, 0, false);
		retire_if_settled(assembly, assembler);
	}
	return UINT64_MAX;
}

void assembly_free(struct assembly *assembly)
{
	idmap_for_each(slot, &assembly->unsettled)
		free(slot->value);
	idmap_free(&assembly->unsettled);
	vec_free(&assembly->gaps);
}
