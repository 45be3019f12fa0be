/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The fixed part of each structure in a perf.data file, described once. Each list yields a
 * `struct wire_NAME`, for offsets and sizes, and drives the walks in layout.c that name and swap
 * the fields. Records are not aligned, so a struct is never laid over their bytes.
 *
 * F(type, name, shown) gives a field, and how it is shown: UNSIGNED, SIGNED, HEX, STRING,
 * BYTES, or NULL for padding.
 */
#ifndef PTD_DATA_WIRE_H
#define PTD_DATA_WIRE_H

#include "base/bytes.h"

typedef char wire_text16[16];
typedef char wire_text64[64];
typedef char wire_text256[256];
typedef char wire_text512[512];
typedef u8 wire_bytes6[6];
typedef u8 wire_bytes8[8];
typedef u8 wire_bytes20[20];

#define RECORD_HEADER_SIZE 8
#define RECORD_SIZE_MAX UINT16_MAX

#define FILE_MAGIC 0x32454c4946524550 /* "PERFILE2", in the writer's byte order */
#define PIPE_HEADER_SIZE 16
#define FEATURE_BITS 256

/* clang-format off */
#define WIRE_header(F) F(u32, type, UNSIGNED) F(u16, misc, UNSIGNED) F(u16, size, UNSIGNED)

/* The feature bitmap follows, unless the file is ancient. */
#define WIRE_file_header(F) \
	F(u64, magic, HEX) F(u64, size, UNSIGNED) F(u64, attr_size, UNSIGNED) \
	F(u64, attrs_offset, UNSIGNED) F(u64, attrs_size, UNSIGNED) \
	F(u64, data_offset, UNSIGNED) F(u64, data_size, UNSIGNED) \
	F(u64, event_types_offset, UNSIGNED) F(u64, event_types_size, UNSIGNED)
#define WIRE_section(F) F(u64, offset, UNSIGNED) F(u64, size, UNSIGNED)

/* `flags` and `aux_action` are bit fields, which each byte order allocates from its own end. */
#define WIRE_attr(F) \
	F(u32, type, UNSIGNED) F(u32, size, UNSIGNED) F(u64, config, HEX) \
	F(u64, sample_period, UNSIGNED) F(u64, sample_type, HEX) F(u64, read_format, HEX) \
	F(u64, flags, HEX) F(u32, wakeup_events, UNSIGNED) F(u32, bp_type, UNSIGNED) \
	F(u64, config1, HEX) F(u64, config2, HEX) F(u64, branch_sample_type, HEX) \
	F(u64, sample_regs_user, HEX) F(u32, sample_stack_user, UNSIGNED) F(u32, clockid, SIGNED) \
	F(u64, sample_regs_intr, HEX) F(u32, aux_watermark, UNSIGNED) \
	F(u16, sample_max_stack, UNSIGNED) F(u16, reserved_2, NULL) \
	F(u32, aux_sample_size, UNSIGNED) F(u32, aux_action, HEX) F(u64, sig_data, HEX) \
	F(u64, config3, HEX) F(u64, config4, HEX) \
	F(u16, sample_simd_regs_enabled, UNSIGNED) F(u16, sample_simd_pred_reg_qwords, UNSIGNED) \
	F(u16, sample_simd_vec_reg_qwords, UNSIGNED) F(u16, reserved_4, NULL) \
	F(u32, sample_simd_pred_reg_intr, HEX) F(u32, sample_simd_pred_reg_user, HEX) \
	F(u64, sample_simd_vec_reg_intr, HEX) F(u64, sample_simd_vec_reg_user, HEX)

/* Record bodies: what follows the header. */
#define WIRE_thread(F) F(u32, pid, SIGNED) F(u32, tid, SIGNED)
#define WIRE_mmap(F) \
	WIRE_thread(F) F(u64, start, HEX) F(u64, len, UNSIGNED) F(u64, pgoff, UNSIGNED)
#define WIRE_mmap2(F) \
	WIRE_mmap(F) F(u32, maj, UNSIGNED) F(u32, min, UNSIGNED) F(u64, ino, UNSIGNED) \
	F(u64, ino_generation, UNSIGNED) F(u32, prot, UNSIGNED) F(u32, flags, UNSIGNED)
#define WIRE_mmap2_build_id(F) \
	WIRE_mmap(F) F(u8, build_id_size, UNSIGNED) F(u8, reserved_1, NULL) \
	F(u16, reserved_2, NULL) F(wire_bytes20, build_id, BYTES) \
	F(u32, prot, UNSIGNED) F(u32, flags, UNSIGNED)
#define WIRE_lost(F) F(u64, id, UNSIGNED) F(u64, lost, UNSIGNED)
#define WIRE_fork(F) \
	F(u32, pid, SIGNED) F(u32, ppid, SIGNED) F(u32, tid, SIGNED) F(u32, ptid, SIGNED) \
	F(u64, time, UNSIGNED)
#define WIRE_throttle(F) F(u64, time, UNSIGNED) F(u64, id, UNSIGNED) F(u64, stream_id, UNSIGNED)
#define WIRE_aux(F) F(u64, aux_offset, UNSIGNED) F(u64, aux_size, UNSIGNED) F(u64, flags, UNSIGNED)
#define WIRE_lost_samples(F) F(u64, lost, UNSIGNED)
#define WIRE_cpu_switch(F) F(u32, next_prev_pid, SIGNED) F(u32, next_prev_tid, SIGNED)
#define WIRE_namespaces(F) WIRE_thread(F) F(u64, nr_namespaces, UNSIGNED)
#define WIRE_namespace_link(F) F(u64, dev, UNSIGNED) F(u64, ino, UNSIGNED)
#define WIRE_ksymbol(F) \
	F(u64, addr, HEX) F(u32, len, UNSIGNED) F(u16, ksym_type, UNSIGNED) F(u16, flags, UNSIGNED)
#define WIRE_bpf_event(F) \
	F(u16, type, UNSIGNED) F(u16, flags, UNSIGNED) F(u32, id, UNSIGNED) \
	F(wire_bytes8, tag, BYTES)
#define WIRE_cgroup(F) F(u64, id, UNSIGNED)
#define WIRE_text_poke(F) F(u64, addr, HEX) F(u16, old_len, UNSIGNED) F(u16, new_len, UNSIGNED)
#define WIRE_hw_id(F) F(u64, hw_id, UNSIGNED)
#define WIRE_deferred(F) F(u64, cookie, HEX) F(u64, nr, UNSIGNED)
#define WIRE_event_type(F) F(u64, event_id, UNSIGNED)
#define WIRE_tracing_data(F) F(u32, size, UNSIGNED)
#define WIRE_build_id(F) \
	F(u32, pid, SIGNED) F(wire_bytes20, build_id, BYTES) F(u8, build_id_size, UNSIGNED) \
	F(u8, reserved_1, NULL) F(u16, reserved_2, NULL)
#define WIRE_counted(F) F(u64, nr, UNSIGNED)
#define WIRE_id_entry(F) \
	F(u64, id, UNSIGNED) F(u64, idx, SIGNED) F(u64, cpu, SIGNED) F(u64, tid, SIGNED)
#define WIRE_id_guest(F) F(u64, machine_pid, SIGNED) F(u64, vcpu, SIGNED)
#define WIRE_auxtrace_info(F) F(u32, type, UNSIGNED) F(u32, reserved, NULL)
#define WIRE_auxtrace(F) \
	F(u64, size, UNSIGNED) F(u64, offset, UNSIGNED) F(u64, reference, UNSIGNED) \
	F(u32, idx, UNSIGNED) F(u32, tid, SIGNED) F(u32, cpu, SIGNED) F(u32, reserved, NULL)
#define WIRE_auxtrace_error(F) \
	F(u32, type, UNSIGNED) F(u32, code, UNSIGNED) F(u32, cpu, SIGNED) WIRE_thread(F) \
	F(u32, fmt, UNSIGNED) F(u64, ip, HEX)
#define WIRE_thread_entry(F) F(u64, pid, SIGNED) F(wire_text16, comm, STRING)
#define WIRE_stat_term(F) F(u64, tag, UNSIGNED) F(u64, val, UNSIGNED)
#define WIRE_stat(F) \
	F(u64, id, UNSIGNED) F(u32, cpu, SIGNED) F(u32, thread, SIGNED) \
	F(u64, val, UNSIGNED) F(u64, ena, UNSIGNED) F(u64, run, UNSIGNED)
#define WIRE_stat_round(F) F(u64, type, UNSIGNED) F(u64, time, UNSIGNED)
#define WIRE_event_update(F) F(u64, type, UNSIGNED) F(u64, id, UNSIGNED)
#define WIRE_time_conv(F) \
	F(u64, time_shift, UNSIGNED) F(u64, time_mult, UNSIGNED) F(u64, time_zero, UNSIGNED)
#define WIRE_time_conv_more(F) \
	F(u64, time_cycles, UNSIGNED) F(u64, time_mask, HEX) F(u8, cap_user_time_zero, UNSIGNED) \
	F(u8, cap_user_time_short, UNSIGNED) F(wire_bytes6, reserved, NULL)
#define WIRE_feature(F) F(u64, feat_id, UNSIGNED)
#define WIRE_compressed2(F) F(u64, data_size, UNSIGNED)
#define WIRE_bpf_metadata(F) F(wire_text512, prog_name, STRING) F(u64, nr, UNSIGNED)
#define WIRE_bpf_entry(F) F(wire_text64, key, STRING) F(wire_text256, value, STRING)
#define WIRE_schedstat(F) F(u64, timestamp, UNSIGNED) F(u32, cpu, UNSIGNED) F(u16, version, UNSIGNED)
#define WIRE_schedstat_cpu(F) \
	WIRE_schedstat(F) F(u16, reserved, NULL) F(u32, yld_count, UNSIGNED) \
	F(u32, array_exp, UNSIGNED) F(u32, sched_count, UNSIGNED) F(u32, sched_goidle, UNSIGNED) \
	F(u32, ttwu_count, UNSIGNED) F(u32, ttwu_local, UNSIGNED) F(u64, rq_cpu_time, UNSIGNED) \
	F(u64, run_delay, UNSIGNED) F(u64, pcount, UNSIGNED)
#define WIRE_schedstat_domain(F) WIRE_schedstat(F) F(u16, domain, UNSIGNED)

#define EACH_WIRE_STRUCT(S) \
	S(header) S(file_header) S(section) S(attr) S(thread) S(mmap) S(mmap2) S(mmap2_build_id) \
	S(lost) S(fork) S(throttle) S(aux) S(lost_samples) S(cpu_switch) S(namespaces) \
	S(namespace_link) S(ksymbol) S(bpf_event) S(cgroup) S(text_poke) S(hw_id) S(deferred) \
	S(event_type) S(tracing_data) S(build_id) S(counted) S(id_entry) S(id_guest) \
	S(auxtrace_info) S(auxtrace) S(auxtrace_error) S(thread_entry) S(stat_term) S(stat) \
	S(stat_round) S(event_update) S(time_conv) S(time_conv_more) S(feature) S(compressed2) \
	S(bpf_metadata) S(bpf_entry) S(schedstat_cpu) S(schedstat_domain)

#define WIRE_MEMBER(type, name, shown) type name;
#define WIRE_STRUCT(name) struct __attribute__((packed)) wire_##name { WIRE_##name(WIRE_MEMBER) };
EACH_WIRE_STRUCT(WIRE_STRUCT)
#undef WIRE_STRUCT
#undef WIRE_MEMBER
/* clang-format on */

#define FILE_HEADER_SIZE (sizeof(struct wire_file_header) + FEATURE_BITS / 8)

/* Reads or writes an integer member of the `struct wire_##name` that starts at `bytes`. */
#define wire_member_size(name, member) sizeof(((struct wire_##name *)0)->member)
#define wire_load(bytes, swap, name, member)                                \
	((__typeof__(((struct wire_##name *)0)->member))load_uint(          \
		(const u8 *)(bytes) + offsetof(struct wire_##name, member), \
		wire_member_size(name, member), swap))
#define wire_store(bytes, swap, name, member, value)                     \
	store_uint((u8 *)(bytes) + offsetof(struct wire_##name, member), \
		   wire_member_size(name, member), value, swap)

#endif
