// SPDX-License-Identifier: GPL-2.0-only
#include "intel-pt/decoder.h"

#include "intel-pt/flow/stubs.h"
#include "intel-pt/overlap.h"
#include "intel-pt/state.h"

/* For all chunks in flight. */
#define ITEMS_MAX (32 * MIB / sizeof(struct aux_item))
#define CHUNK_ITEMS_MAX ((size_t)64000)
#define CHUNK_ITEMS_MIN ((size_t)200)

static void read_config(struct aux_config *config, const struct recording *recording)
{
	struct intel_pt_config whole;

	intel_pt_config_read(&whole, recording);
	*config = whole.aux;
}

static bool filter_wants(const void *ctx, s32 cpu, const struct task *task)
{
	const struct filter *filter = ctx;

	return filter_accepts_cpu(filter, cpu) &&
	       (!task || filter_accepts_thread(filter, task->pid, task->tid));
}

static bool has_stubs(const struct probe_set *probes)
{
	vec_for_each(probe, &probes->probes)
		if ((*probe)->arg_count && (*probe)->sites)
			return true;
	return false;
}

/* Just under a power of two, which is what a list grows to. */
static size_t chunk_items(size_t queues)
{
	size_t count = CHUNK_ITEMS_MAX;

	while (count / 2 >= CHUNK_ITEMS_MIN && 3 * count * queues > ITEMS_MAX)
		count /= 2;
	return count - count / 16;
}

/* Many queues get small chunks, so that together they take no more memory than a few. */
static u64 chunk_size(const struct flow_options *flow, size_t queues)
{
	u64 size = flow->branches || flow->instructions ? 8 * KIB : 32 * KIB;

	while (size > 4 * KIB && size * queues > MIB)
		size /= 2;
	return size;
}

/*
 * Programs emulate PTWRITE where the CPU lacks it, and only a walk finds that. A trace that has
 * the real thing, or PEBS records, is not walked for this alone: those need no binaries.
 */
static bool walks_for_payloads(const struct intel_pt *pt)
{
	const struct aux_setup *setup = &pt->setup;
	const struct aux_config *config = &setup->trace->config;

	vec_for_each(type, &setup->catalog->types)
		if ((*type)->attr->wire.flags & ATTR_AUX_OUTPUT)
			return false;
	return setup->itrace->ptwrite && !setup->itrace->quick && setup->catalog->ptwrite_wanted &&
	       config->branches && !config->ptwrite && !pt->options.config.no_tnt;
}

/* Without MTC packets there is no bound. With them it is a period, and one may be dropped. */
static u64 clock_lag(const struct intel_pt_config *config)
{
	const u64 ticks =
		clock_scale(BIT(config->mtc_shift + 1), clock_new(config).tsc_per_crystal_tick);

	return config->mtc && ticks ? clock_scale(ticks, config->aux.conversion.ratio) + 1
				    : BIT(62);
}

static u64 find_switch_ip(const struct intel_pt *pt)
{
	const struct aux_index *trace = pt->setup.trace;
	const struct event_attr *event = trace->config.event;

	if (!pt->flow.walks || pt->flow.engine != ENGINE_FAST || !trace->has_switches || !event ||
	    event->wire.flags & ATTR_EXCLUDE_KERNEL)
		return 0;
	return binaries_kernel_address(trace->machine->binaries, "__switch_to");
}

/* False if memory ran out. */
static bool prepare_flow(struct intel_pt *pt)
{
	const struct aux_setup *setup = &pt->setup;
	const struct intel_pt_config *config = &pt->options.config;
	const struct itrace *itrace = setup->itrace;
	const struct catalog *catalog = setup->catalog;
	const bool walks = (itrace->walks && !config->no_tnt) || walks_for_payloads(pt);
	const bool ipc = itrace->ipc && walks && (itrace->branches || itrace->instructions);
	const bool needs_every_thread = setup->whole_flow || itrace->instructions || ipc;
	const u32 shown = catalog->branches.type.wanted ? itrace_branch_flags(itrace) : 0;

	pt->flow = (struct flow_options){
		.walks = walks,
		.branches = setup->whole_flow || ipc ? BRANCH_TAKEN : shown,
		.instructions = itrace->instructions || ipc,
		.only_psbs = itrace->quick > 1,
		.hides_errors = !itrace->walks,
		.emulated_ptwrite = walks && itrace->ptwrite,
		.power = itrace->power,
		.interrupts = itrace->interrupts,
		.transactions = itrace->transactions,
		.ipc = ipc,
		.engine = itrace->engine,
		.blocks = &pt->blocks,
		.clock_lag = clock_lag(config),
		.items_max = chunk_items(setup->trace->queues.count),
		.wants = setup->filter->by_place && !needs_every_thread ? filter_wants : NULL,
		.ctx = setup->filter,
	};
	pt->flow.switch_ip = find_switch_ip(pt);
	pt->options.flow = &pt->flow;
	pt->blocks = (struct block_stores){
		&catalog->probes, .kernel = binaries_kernel(setup->trace->machine->binaries),
		.is_shared = setup->workers > 1, .lock = PTHREAD_MUTEX_INITIALIZER
	};
	pt->sampler.approximates = itrace->approximate || !config->cyc;
	if (itrace->walks && config->no_tnt)
		notify(&setup->trace->recording->damage.notifier, PTD_NOTICE_INFO,
		       "the trace was recorded with notnt, so its code cannot be followed; it is read as with --itrace=q");
	if (has_stubs(&catalog->probes) &&
	    !(pt->flow.stubs = stub_index_new(setup->trace, &catalog->probes)))
		return false;
	return address_filters_parse(&pt->blocks.filters, config->aux.filter) &&
	       patch_times_init(&pt->flow.patch_times, setup->trace->machine) &&
	       (!pt->flow.instructions || sampler_init(&pt->sampler, setup, &pt->flow));
}

static int open_decoder(const struct aux_setup *setup, struct aux_plan *plan, void **decoder,
			struct error *err)
{
	const struct aux_index *trace = setup->trace;
	const struct catalog *catalog = setup->catalog;
	const struct itrace *itrace = setup->itrace;
	struct intel_pt *pt = *decoder = calloc(1, sizeof(*pt));

	if (!pt)
		return error_nomem(err);
	pt->setup = *setup;
	pt->options = (struct trace_options){ .words = itrace->ptwrite,
					      .assemble = itrace->hits,
					      .pebs = itrace->pebs,
					      .probes = &catalog->probes };
	intel_pt_config_read(&pt->options.config, trace->recording);
	pt->assembly = (struct assembly){ .trace = trace, .probes = &catalog->probes };
	pt->pebs_types = calloc(catalog->types.count + 1, sizeof(*pt->pebs_types));
	pt->pebs_sources = calloc(catalog->types.count + 1, sizeof(*pt->pebs_sources));
	pt->core_ratios = calloc(trace->queues.count + 1, sizeof(*pt->core_ratios));
	if (!pt->pebs_types || !pt->pebs_sources || !pt->core_ratios ||
	    ((itrace_needs_flow(itrace, trace->config.branches) || walks_for_payloads(pt)) &&
	     !prepare_flow(pt)))
		return error_nomem(err);
	*plan = (struct aux_plan){
		.chunk_size = chunk_size(&pt->flow, trace->queues.count),
		.has_branches = pt->flow.branches,
		.stitches = itrace->hits || pt->flow.emulated_ptwrite,
		.follows_threads = itrace->hits && trace->config.ptwrite,
		.emits_in_order = pt->flow.instructions,
	};
	for (size_t i = 0; i < catalog->types.count; i++) {
		const struct event_attr *attr = catalog->types.items[i]->attr;

		pt->pebs_types[i] = catalog->types.items[i];
		pt->pebs_sources[i] = pebs_source_format(attr, trace->recording->cpuid);
		/* A PEBS record is written some time after its event, perhaps in the next chunk. */
		plan->has_late_items |= itrace->pebs && attr->wire.flags & ATTR_AUX_OUTPUT;
	}
	return 0;
}

static void close_decoder(void *decoder)
{
	struct intel_pt *pt = decoder;

	for (size_t i = 0; i < ARRAY_SIZE(pt->workers); i++) {
		if (!pt->workers[i])
			continue;
		scan_free(&pt->workers[i]->scan);
		flow_worker_free(&pt->workers[i]->flow);
		free(pt->workers[i]);
	}
	assembly_free(&pt->assembly);
	stub_index_free(pt->flow.stubs);
	payloads_free(&pt->payloads);
	address_filters_free(&pt->blocks.filters);
	patch_times_free(&pt->flow.patch_times);
	sampler_free(&pt->sampler);
	free(pt->pebs_types);
	free(pt->pebs_sources);
	free(pt->core_ratios);
	free(pt);
}

struct intel_pt_worker *intel_pt_new_worker(struct intel_pt *pt, unsigned int number)
{
	struct intel_pt_worker *worker = pt->workers[number] = calloc(1, sizeof(*worker));

	if (worker) {
		worker->scan.trace = pt->setup.trace;
		worker->scan.options = &pt->options;
		worker->scan.flow_worker = &worker->flow;
	}
	return worker;
}

static int decode(void *decoder, unsigned int number, struct aux_chunk *chunk, struct error *err)
{
	struct intel_pt_worker *worker = intel_pt_worker(decoder, number);

	return worker ? scan_chunk(&worker->scan, chunk, err) : error_nomem(err);
}

/* Every PSB repeats the core's clock ratio, and a chunk cannot know whether its first is news. */
static void hide_repeated_ratio(void *decoder, struct aux_chunk *chunk)
{
	u8 *shown = &((struct intel_pt *)decoder)->core_ratios[chunk->queue->number];

	if (!chunk->last_ratio)
		return;
	vec_for_each(item, &chunk->items) {
		if (item->kind != ITEM_POWER || item->packet != PACKET_CBR)
			continue;
		if ((u8)item->power.payload == *shown)
			item->packet = PACKET_PAD;
		break;
	}
	*shown = chunk->last_ratio;
}

static bool stitch(void *decoder, struct aux_chunk *chunk, const struct context_span *span)
{
	struct intel_pt *pt = decoder;

	return (!pt->options.assemble || assembly_add(&pt->assembly, chunk, span)) &&
	       (!pt->flow.emulated_ptwrite || payloads_stitch(&pt->payloads, chunk, span));
}

static bool has_open_hit(void *decoder, u64 now, u64 *since)
{
	struct assembly *assembly = &((struct intel_pt *)decoder)->assembly;

	*since = assembly_waits_since(assembly, now);
	return assembly->oldest;
}

const struct aux_decoder intel_pt_decoder = {
	.name = "intel_pt",
	.type = AUXTRACE_TYPE_INTEL_PT,
	.arch = ARCH_X86,
	.read_config = read_config,
	.find_overlap = overlap_find,
	.sync_time = psb_time,
	.open = open_decoder,
	.close = close_decoder,
	.decode = decode,
	.drop_rest = scan_drop_rest,
	.receive = hide_repeated_ratio,
	.stitch = stitch,
	.waits = has_open_hit,
	.emit = intel_pt_emit,
};
