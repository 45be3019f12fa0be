// SPDX-License-Identifier: GPL-2.0-only
#include "cli/summary.h"

#include <inttypes.h>
#include <stdio.h>

#include "cli/message.h"
#include "event/unmatched.h"

#define BINARY_NOTES_MAX 10

static const char *plural(u64 count)
{
	return count == 1 ? "" : "s";
}

void tell_count(u64 count, const char *thing, const char *rest)
{
	if (count)
		message("%" PRIu64 " %s%s %s", count, thing, plural(count), rest);
}

void summarize_probes(const struct event_setup *setup)
{
	const struct event_counts *counts = &setup->counts;

	if (!setup->trace) {
		message("%s has no Intel PT trace; record with -e intel_pt/ptw=1,fup_on_ptw=1,branch=0/u",
			setup->recording->name);
		return;
	}
	message("%" PRIu64 " probe hit%s, %" PRIu64 " other PTWRITE%s, %" PRIu64
		" incomplete hit%s, in %" PRIu64 " bytes of trace",
		counts->hits, plural(counts->hits), counts->ptwrites, plural(counts->ptwrites),
		counts->incomplete_hits, plural(counts->incomplete_hits), setup->trace->size);
	if (!setup->trace->config.ptwrite && !counts->hits && !counts->ptwrites)
		message("the trace was recorded without ptw=1, so PTWRITE instructions left nothing in it");
}

static void summarize_hits(const struct event_setup *setup)
{
	const struct event_counts *counts = &setup->counts;

	tell_count(
		counts->undefined_hits, "hit",
		"had no definition; for names and types, give --probes with a copy of tracefs or a file from ptdump probe --save");
	tell_count(
		counts->misdefined_hits, "hit",
		"did not fit the definition with the same id, and came out untyped; ids are reused");
	tell_count(counts->unverified_hits, "hit",
		   setup->trace && setup->trace->config.fup_on_ptw
			   ? "could not be verified against the addresses of a stub"
			   : "could not be verified by address; record with fup_on_ptw=1");
	tell_count(counts->incomplete_hits, "hit", "lost words, and could not be completed");
	tell_count(counts->suspect_ptwrites, "PTWRITE",
		   "came just after a gap, and may be part of a lost hit");
}

static void summarize_trace(const struct event_counts *counts)
{
	tell_count(counts->gaps[GAP_OVERFLOW], "overflow", "in the CPU lost trace");
	tell_count(counts->gaps[GAP_TRUNCATED], "truncation",
		   "lost trace; record with a larger AUX buffer (-m,SIZE)");
	tell_count(counts->gaps[GAP_SNAPSHOT], "gap", "between snapshots");
	tell_count(counts->gaps[GAP_MISSING], "gap", "where the file lacks part of the trace");
	tell_count(counts->errors, "error", "in decoding the trace");
	tell_count(counts->skipped_bytes, "byte",
		   "of trace came before a PSB, and could not be decoded");
	tell_count(counts->unattributed_pebs, "PEBS record",
		   "could not be attributed to an event: no AUX_OUTPUT_HW_ID names the counter");
	tell_count(counts->broken_pebs, "PEBS record",
		   "broke off before the end, and could not be used");
}

struct binary_notes {
	u64 told;
	u64 untold;
	u64 untold_samples;
};

static void tell_of_binary(void *ctx, const struct binary_problem *problem)
{
	char id[BUILD_ID_TEXT_SIZE], cost[80] = "";
	struct binary_notes *notes = ctx;

	if (!strcmp(problem->name, PTW_STUB_MAPPING)) {
		tell_count(
			problem->cost, "byte",
			"of trace could not be followed after ptwrite probes; give --probes, and record with fup_on_ptw=1");
		return;
	}
	if (notes->told == BINARY_NOTES_MAX) {
		notes->untold++;
		notes->untold_samples += problem->samples;
		return;
	}
	notes->told++;
	if (problem->cost)
		snprintf(cost, sizeof(cost), "; %" PRIu64 " bytes of trace could not be followed",
			 problem->cost);
	else if (problem->samples)
		snprintf(cost, sizeof(cost), "; no name for %" PRIu64 " sample%s", problem->samples,
			 plural(problem->samples));
	if (problem->build_id.size)
		message("%s (build id %s): %s%s", problem->name,
			build_id_text(&problem->build_id, id), problem->reason, cost);
	else
		message("%s: %s%s", problem->name, problem->reason, cost);
}

static bool summarize_binaries(const struct binaries *binaries)
{
	struct binary_notes notes = { 0 };
	char samples[64] = "";

	if (!binaries_list_problems(binaries, tell_of_binary, &notes))
		return false;
	if (notes.untold_samples)
		snprintf(samples, sizeof(samples), ", with %" PRIu64 " sample%s,",
			 notes.untold_samples, plural(notes.untold_samples));
	if (notes.untold)
		message("%" PRIu64 " more %s%s could not be used", notes.untold,
			notes.untold == 1 ? "binary" : "binaries", samples);
	return true;
}

static bool summarize_stacks(const struct stack_ends *ends)
{
	struct buf text = { 0 };

	stack_ends_describe(ends, &text);
	for (const char *line = buf_string(&text), *end; !text.failed && (end = strchr(line, '\n'));
	     line = end + 1)
		message("%.*s", (int)(end - line), line);

	bool has_memory = !text.failed;

	buf_free(&text);
	return has_memory;
}

void summarize_shortfalls(const struct event_setup *setup)
{
	tell_unmatched_names(&setup->filter, setup->recording, &setup->catalog.probes);
	summarize_hits(setup);
	summarize_trace(&setup->counts);
	tell_count(setup->counts.lost_samples, "record",
		   "lost by the kernel; record with a larger buffer (-m)");
	tell_count(setup->counts.unknown_samples, "sample", "had an id that no event has");
	if (!summarize_binaries(setup->machine.binaries) || !summarize_stacks(&setup->stack_ends))
		message("out of memory, so this summary is incomplete");
}
