// SPDX-License-Identifier: GPL-2.0-only
#include "output/flame_graph.h"

#include <inttypes.h>

#include "base/escape.h"
#include "output/folded.h"
#include "output/report_text.h"

/* What a browser opens at once, and what the script reads at once. */
#define DRAWN_FRAMES_MAX 8000
#define LISTED_FRAMES_MAX 300000

/* In pixels. flame_graph.js has the same. */
#define PAGE_WIDTH 1200
#define MARGIN 10
#define HEADER_HEIGHT 64
#define FOOTER_HEIGHT 28
#define ROW_HEIGHT 16
#define CHARACTER_WIDTH 6.7
#define TEXT_INSET 3

#define ROOT_NAME "all"

/* flame_graph.js, from the build. */
extern const char flame_graph_script[];

struct flame_frame {
	struct stack_node node;
	u32 level; /* 0 for the root, which stands for all */
	u64 start, width;
};

struct flame_graph {
	const struct stack_tree *tree;
	const struct aggregation *aggregation;
	const struct event_choice *choice;
	struct document *out;
	struct stack_node root;
	VEC(struct flame_frame) frames; /* those that are listed */
	VEC(u64) widths;		/* by level: of the frames that wait for their caller */
	u64 end;			/* of the latest frame */
	size_t by_bits[64];		/* frames, by the highest bit of their width */
	u64 drawn_min, listed_min;	/* of a frame's width */
	u32 *name_numbers;		/* in the list of names; zero until they are listed */
	u32 name_count;
	struct buf text;
};

struct colour_range {
	enum code_kind kind;
	const char *name;
	u32 from, to;
};

static const struct colour_range colour_ranges[] = {
	{ CODE_USER, "user", 0xf2894b, 0xf7c566 },
	{ CODE_KERNEL, "kernel", 0x7fa8e6, 0xa9c8f5 },
	{ CODE_JIT, "JIT", 0x6cc070, 0xa5dd8a },
	{ CODE_INLINED, "inlined", 0xc49be0, 0xdfbff0 },
};

enum {
	COLOUR_THREAD = 0xd0d0d0,
	COLOUR_SAME = 0xeeeeee,
	COLOUR_MORE = 0xf0503c,
	COLOUR_LESS = 0x4c8cf0,
};

/* `share` is from 0 to 1. */
static u32 blend(u32 from, u32 to, double share)
{
	u32 colour = 0;

	for (unsigned int shift = 0; shift < 24; shift += 8)
		colour |= (u32)((u8)(from >> shift) * (1 - share) + (u8)(to >> shift) * share + 0.5)
			  << shift;
	return colour;
}

static const struct interned *name_of(const struct flame_graph *graph,
				      const struct flame_frame *frame)
{
	return frame->level ? graph->tree->names.items[frame->node.name] : NULL;
}

static u32 colour_of(const struct flame_graph *graph, const struct flame_frame *frame)
{
	const u64 now = frame->node.sides[SIDE_CURRENT].total;
	const u64 before = frame->node.sides[SIDE_BASELINE].total;
	const struct interned *name = name_of(graph, frame);

	if (graph->aggregation->has_baseline)
		return now == before
			       ? COLOUR_SAME
			       : blend(COLOUR_SAME, now > before ? COLOUR_MORE : COLOUR_LESS,
				       1 - (double)MIN(now, before) / (double)MAX(now, before));
	/* A function keeps its shade from one graph to the next. */
	for (size_t i = 0; name && i < ARRAY_SIZE(colour_ranges); i++)
		if (frame->node.code_kinds & colour_ranges[i].kind)
			return blend(colour_ranges[i].from, colour_ranges[i].to,
				     (double)(hash_bytes(name->text, name->length) >> 56) /
					     UINT8_MAX);
	return COLOUR_THREAD;
}

/*
 * A frame is as wide as its weight. A stack that only the baseline has gets its weight there, so
 * that it shows at all, and its callers are that much wider.
 */
static bool place(struct flame_graph *graph, const struct stack_node *node,
		  struct flame_frame *frame)
{
	const u32 level = node->depth + 1;
	const u64 own =
		node->sides[node->sides[SIDE_CURRENT].total ? SIDE_CURRENT : SIDE_BASELINE].self;

	while (graph->widths.count < level + 2)
		if (!vec_push(&graph->widths, 0))
			return false;

	u64 *widths = graph->widths.items + level;
	const u64 width = widths[1] + own;

	widths[1] = 0;
	widths[0] += width;
	graph->end += own;
	*frame = (struct flame_frame){ *node, level, graph->end - width, width };
	return true;
}

static void count_width(struct flame_graph *graph, u64 width)
{
	if (width)
		graph->by_bits[63 - __builtin_clzll(width)]++;
}

static bool measure_frame(void *ctx, const struct stack_node *node)
{
	struct flame_graph *graph = ctx;
	struct flame_frame frame;

	if (!place(graph, node, &frame))
		return false;
	count_width(graph, frame.width);
	for (enum side side = 0; side < SIDES && !node->depth; side++)
		graph->root.sides[side].total += node->sides[side].total;
	return true;
}

static bool keep_frame(void *ctx, const struct stack_node *node)
{
	struct flame_graph *graph = ctx;
	struct flame_frame frame;

	return place(graph, node, &frame) &&
	       (frame.width < graph->listed_min || vec_push(&graph->frames, frame));
}

/* The least power of two such that at most `most` frames are as wide. The root always is. */
static u64 least_width(const struct flame_graph *graph, size_t most)
{
	size_t count = 0;
	unsigned int bits = 64;

	while (bits && (!count || count + graph->by_bits[bits - 1] <= most))
		count += graph->by_bits[--bits];
	return MIN(BIT(bits), graph->end);
}

static int callers_first(const void *left, const void *right)
{
	const struct flame_frame *a = left, *b = right;

	return a->level && b->level ? COMPARE(a->node.number, b->node.number)
				    : COMPARE(a->level, b->level);
}

/* The first walk finds how wide a frame must be, so that the second keeps only those. */
static bool lay_out(struct flame_graph *graph)
{
	if (!stack_tree_walk(graph->tree, measure_frame, graph))
		return false;
	count_width(graph, graph->end);
	graph->drawn_min = least_width(graph, DRAWN_FRAMES_MAX);
	graph->listed_min = least_width(graph, LISTED_FRAMES_MAX);
	if (!vec_push(&graph->frames, (struct flame_frame){ graph->root, .width = graph->end }))
		return false;
	graph->end = graph->widths.count = 0;
	if (!stack_tree_walk(graph->tree, keep_frame, graph))
		return false;
	vec_sort(&graph->frames, callers_first);
	return true;
}

/* `text` is valid UTF-8 without control characters. XML lacks U+FFFE and U+FFFF too. */
static void put_xml(struct buf *out, struct span text)
{
	for (size_t i = 0; i < text.size; i++) {
		const u8 *at = text.data + i;

		if (*at == '<' || *at == '>' || *at == '&') {
			buf_puts(out, *at == '<' ? "&lt;" : *at == '>' ? "&gt;" : "&amp;");
		} else if (*at == 0xef && text.size - i > 2 && at[1] == 0xbf && at[2] >= 0xbe) {
			buf_puts(out, "\xef\xbf\xbd");
			i += 2;
		} else {
			buf_putc(out, (char)*at);
		}
	}
}

static void flush_text(struct flame_graph *graph)
{
	put_xml(&graph->out->text, buf_span(&graph->text));
	graph->text.size = 0;
}

static void render_name(struct flame_graph *graph, const struct flame_frame *frame)
{
	if (frame->level)
		buf_frame_name(&graph->text, name_of(graph, frame));
	else
		buf_puts(&graph->text, ROOT_NAME);
}

static const char *unit_name(const struct flame_graph *graph)
{
	return graph->choice->counts_samples ? "samples" : graph->choice->unit.name;
}

static void put_title(struct flame_graph *graph, const struct flame_frame *frame)
{
	const u64 now = frame->node.sides[SIDE_CURRENT].total;
	const u64 before = frame->node.sides[SIDE_BASELINE].total;
	const u64 whole = graph->root.sides[SIDE_CURRENT].total;

	render_name(graph, frame);
	buf_printf(&graph->text, " (%" PRIu64 " ", now);
	buf_text_string(&graph->text, unit_name(graph));
	buf_printf(&graph->text, ", %.2f%%", whole ? 100.0 * (double)now / (double)whole : 0);
	if (graph->aggregation->has_baseline)
		buf_printf(&graph->text, "; baseline %" PRIu64 ", %c%" PRIu64, before,
			   now < before ? '-' : '+', MAX(now, before) - MIN(now, before));
	buf_putc(&graph->text, ')');
	flush_text(graph);
}

static void put_label(struct flame_graph *graph, const struct flame_frame *frame, double width)
{
	const double room = (width - 2 * TEXT_INSET) / CHARACTER_WIDTH;
	size_t characters = 0, cut = 0;

	if (room < 3)
		return;
	render_name(graph, frame);
	for (size_t i = 0; i < graph->text.size; i++)
		if ((graph->text.data[i] & 0xc0) != 0x80 && ++characters < (size_t)room)
			cut = i;
	if (characters > (size_t)room) {
		graph->text.size = cut;
		buf_puts(&graph->text, "..");
	}
	flush_text(graph);
}

static double pixels(const struct flame_graph *graph, u64 weight)
{
	const u64 whole = graph->frames.items[0].width;

	return (PAGE_WIDTH - 2 * MARGIN) * (whole ? (double)weight / (double)whole : 0);
}

static void draw_frame(struct flame_graph *graph, const struct flame_frame *frame)
{
	struct buf *out = &graph->out->text;
	const double x = MARGIN + pixels(graph, frame->start), width = pixels(graph, frame->width);
	const s64 y = -ROW_HEIGHT * ((s64)frame->level + 1);

	buf_puts(out, "<g><title>");
	put_title(graph, frame);
	buf_printf(out,
		   "</title><rect x=\"%.2f\" y=\"%" PRId64 "\" width=\"%.2f\" height=\"%d\" "
		   "fill=\"#%06x\"/><text x=\"%.2f\" y=\"%" PRId64 "\">",
		   x, y, width, ROW_HEIGHT - 1, colour_of(graph, frame), x + TEXT_INSET,
		   y + ROW_HEIGHT - 5);
	put_label(graph, frame, width);
	buf_puts(out, "</text></g>\n");
}

static void draw_key(struct buf *out, int *x, u32 colour, const char *name)
{
	buf_printf(out,
		   "<rect x=\"%d\" y=\"45\" width=\"10\" height=\"10\" fill=\"#%06x\"/>"
		   "<text x=\"%d\" y=\"54\">%s</text>\n",
		   *x, colour, *x + 14, name);
	*x += 30 + (int)(CHARACTER_WIDTH * (double)strlen(name));
}

static void draw_legend(const struct flame_graph *graph)
{
	struct buf *out = &graph->out->text;
	int x = MARGIN;

	if (graph->aggregation->has_baseline) {
		draw_key(out, &x, COLOUR_MORE, "more than in the baseline");
		draw_key(out, &x, COLOUR_LESS, "less; what is gone has its old width");
		return;
	}
	for (size_t i = 0; i < ARRAY_SIZE(colour_ranges); i++)
		draw_key(out, &x, blend(colour_ranges[i].from, colour_ranges[i].to, 0.5),
			 colour_ranges[i].name);
}

static void put_heading(struct flame_graph *graph)
{
	const struct event_choice *choice = graph->choice;

	vec_for_each(event, &choice->events) {
		buf_puts(&graph->text, event == choice->events.items ? "" : " + ");
		buf_text_string(&graph->text, report_event_name(*event));
	}
	buf_puts(&graph->text, !choice->events.count		     ? "No samples"
			       : graph->aggregation->request.off_cpu ? ", off the CPU"
								     : "");
	flush_text(graph);
}

static void put_subheading(struct flame_graph *graph)
{
	const struct aggregation *aggregation = graph->aggregation;
	struct buf *text = &graph->text;

	for (enum side side = 0; side <= aggregation->has_baseline && graph->choice->events.count;
	     side++) {
		buf_puts(text, side == SIDE_BASELINE ? ". Baseline: " : "");
		describe_weight(text, &graph->choice->sides[side], graph->choice->unit,
				aggregation->of_calls			 ? "call"
				: graph->choice->events.items[0]->is_hit ? "hit"
									 : "sample");

		size_t size = text->size;

		buf_puts(text, "; lost ");
		if (!describe_loss(text, &aggregation->losses[side]))
			text->size = MIN(text->size, size);
	}
	if (graph->listed_min > 1) {
		buf_printf(text, ". Left out: frames under %" PRIu64 " ", graph->listed_min);
		buf_text_string(text, unit_name(graph));
	}
	flush_text(graph);
}

static void draw_page(struct flame_graph *graph)
{
	struct buf *out = &graph->out->text;
	u64 levels = 1;

	vec_for_each(frame, &graph->frames)
		if (frame->width >= graph->drawn_min)
			levels = MAX(levels, frame->level + 1);

	const u64 base = HEADER_HEIGHT + levels * ROW_HEIGHT;

	buf_printf(out,
		   "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n"
		   "<svg xmlns=\"http://www.w3.org/2000/svg\" width=\"%d\" height=\"%" PRIu64 "\" "
		   "font-family=\"'DejaVu Sans Mono',Menlo,Consolas,monospace\" font-size=\"11\">\n"
		   "<style>#frames g,#controls{cursor:pointer}#frames text{pointer-events:none}"
		   "#frames g:hover rect{stroke:#000}.caller{opacity:.5}.match rect{fill:#f050e6}"
		   "</style>\n<rect width=\"100%%\" height=\"100%%\" fill=\"#fff\"/>\n"
		   "<g id=\"header\"><rect width=\"100%%\" height=\"60\" fill=\"#fff\"/>\n"
		   "<text x=\"%d\" y=\"20\" font-size=\"15\" font-weight=\"bold\">",
		   PAGE_WIDTH, base + FOOTER_HEIGHT, MARGIN);
	put_heading(graph);
	buf_printf(out, "</text>\n<text x=\"%d\" y=\"37\">", MARGIN);
	put_subheading(graph);
	buf_puts(out, "</text>\n");
	draw_legend(graph);
	buf_printf(out, "</g>\n<g id=\"frames\" transform=\"translate(0 %" PRIu64 ")\">\n", base);
	for (size_t i = 0; i < graph->frames.count && document_advance(graph->out); i++)
		if (graph->frames.items[i].width >= graph->drawn_min)
			draw_frame(graph, &graph->frames.items[i]);
	buf_puts(out, "</g>\n");
}

/*
 * A line for each name, and the unit first. They are the text of an element, never of the script.
 */
static void list_names(struct flame_graph *graph)
{
	struct buf *out = &graph->out->text;

	buf_puts(out, "<metadata id=\"names\">");
	buf_text_string(&graph->text, unit_name(graph));
	buf_puts(&graph->text, "\n" ROOT_NAME);
	graph->name_count = 2;
	vec_for_each(frame, &graph->frames) {
		if (frame->level && !graph->name_numbers[frame->node.name]) {
			graph->name_numbers[frame->node.name] = graph->name_count++;
			buf_putc(&graph->text, '\n');
			render_name(graph, frame);
		}
		flush_text(graph);
		document_advance(graph->out);
	}
	buf_puts(out, "</metadata>\n");
}

/* For each frame, callers first: level, name, start, width, colour; and both weights, if two. */
static void list_frames(struct flame_graph *graph)
{
	struct buf *out = &graph->out->text;
	const bool has_baseline = graph->aggregation->has_baseline;

	buf_printf(out, "<metadata id=\"tree\" data-drawn-min=\"%" PRIu64 "\">", graph->drawn_min);
	vec_for_each(frame, &graph->frames) {
		if (!document_advance(graph->out))
			continue;

		const u64 numbers[] = { frame->level,
					frame->level ? graph->name_numbers[frame->node.name] : 1,
					frame->start,
					frame->width,
					colour_of(graph, frame),
					frame->node.sides[SIDE_CURRENT].total,
					frame->node.sides[SIDE_BASELINE].total };

		for (size_t i = 0; i < ARRAY_SIZE(numbers) - (has_baseline ? 0 : SIDES); i++) {
			buf_puts(out, i ? " " : frame->level ? "\n" : "");
			buf_unsigned(out, numbers[i]);
		}
	}
	buf_puts(out, "</metadata>\n");
}

void print_flame_graph(const struct stack_tree *tree, const struct aggregation *aggregation,
		       const struct event_choice *choice, struct document *out)
{
	struct flame_graph graph = {
		.tree = tree,
		.aggregation = aggregation,
		.choice = choice,
		.out = out,
		.name_numbers = calloc(tree->names.count + 1, sizeof(*graph.name_numbers)),
	};
	const bool has_memory = graph.name_numbers && lay_out(&graph);

	if (has_memory) {
		draw_page(&graph);
		list_names(&graph);
		list_frames(&graph);
		buf_printf(&out->text, "<script><![CDATA[\n%s]]></script>\n</svg>\n",
			   flame_graph_script);
	}
	if (!has_memory || graph.text.failed)
		buf_fail(&out->text);
	free(graph.name_numbers);
	vec_free(&graph.frames);
	vec_free(&graph.widths);
	buf_free(&graph.text);
}
