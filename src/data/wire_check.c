// SPDX-License-Identifier: GPL-2.0-only
/* Holds our layouts against those of libperf, at compile time. */
#include <perf/event.h>

#include <ptdump/record.h>

#include "data/wire.h"

#define SAME_MEMBER(ours, theirs, member, skew)                              \
	_Static_assert(offsetof(struct wire_##ours, member) + (skew) ==      \
				       offsetof(struct theirs, member) &&    \
			       wire_member_size(ours, member) ==             \
				       sizeof(((struct theirs *)0)->member), \
		       #ours "." #member " differs from libperf")

/* Members are packed in order, so the last one of a body vouches for those before it. */
#define SAME_BODY(ours, theirs, last) \
	SAME_MEMBER(ours, perf_record_##theirs, last, RECORD_HEADER_SIZE)

SAME_MEMBER(header, perf_event_header, size, 0);
SAME_MEMBER(attr, perf_event_attr, aux_sample_size, 0);
SAME_MEMBER(id_entry, id_index_entry, tid, 0);
SAME_MEMBER(thread_entry, perf_record_thread_map_entry, comm, 0);
SAME_MEMBER(stat_term, perf_record_stat_config_entry, val, 0);
SAME_BODY(thread, comm, tid);
SAME_BODY(thread, itrace_start, tid);
SAME_BODY(mmap, mmap, pgoff);
SAME_BODY(mmap2, mmap2, flags);
SAME_BODY(mmap2_build_id, mmap2, build_id);
SAME_BODY(lost, lost, lost);
SAME_BODY(fork, fork, time);
SAME_BODY(throttle, throttle, stream_id);
SAME_BODY(aux, aux, flags);
SAME_BODY(lost_samples, lost_samples, lost);
SAME_BODY(cpu_switch, switch, next_prev_tid);
SAME_BODY(namespaces, namespaces, nr_namespaces);
SAME_BODY(ksymbol, ksymbol, flags);
SAME_BODY(bpf_event, bpf_event, tag);
SAME_BODY(cgroup, cgroup, id);
SAME_BODY(text_poke, text_poke_event, new_len);
SAME_BODY(hw_id, aux_output_hw_id, hw_id);
SAME_BODY(tracing_data, header_tracing_data, size);
SAME_BODY(build_id, header_build_id, pid);
SAME_BODY(auxtrace_info, auxtrace_info, type);
SAME_BODY(auxtrace, auxtrace, cpu);
SAME_BODY(auxtrace_error, auxtrace_error, ip);
SAME_BODY(stat, stat, run);
SAME_BODY(stat_round, stat_round, time);
SAME_BODY(event_update, event_update, id);
SAME_BODY(time_conv, time_conv, time_zero);
SAME_BODY(feature, header_feature, feat_id);

#define SAME_TYPE(ours, theirs) \
	_Static_assert((int)PTD_RECORD_##ours == (int)PERF_RECORD_##theirs, #ours)

SAME_TYPE(AUX, AUX);
SAME_TYPE(AUX_OUTPUT_HW_ID, AUX_OUTPUT_HW_ID);
SAME_TYPE(ATTR, HEADER_ATTR);
SAME_TYPE(AUXTRACE, AUXTRACE);
SAME_TYPE(FINISHED_INIT, FINISHED_INIT);
