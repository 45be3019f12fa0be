/* SPDX-License-Identifier: GPL-2.0-only */
#include "tracer.h"

#include "base/bytes.h"

#define CORE_RATIO 34
#define PSB_PERIOD 2048

static void encode(struct tracer *t, const struct pt_packet *packet)
{
	static struct pt_encoder *encoder;
	static u8 bytes[16];

	if (unlikely(!encoder)) {
		struct pt_config config = { .size = sizeof(config),
					    .begin = bytes,
					    .end = bytes + sizeof(bytes) };

		encoder = pt_alloc_encoder(&config);
		need_memory(encoder);
	}
	pt_enc_sync_set(encoder, 0);
	int size = pt_enc_next(encoder, packet);

	if (size < 0)
		die("libipt: %s", pt_errstr(pt_errcode(size)));

	char *to = buf_reserve(&t->bytes, sizeof(bytes));

	memcpy(to, bytes, sizeof(bytes));
	buf_commit(&t->bytes, to + size);
}

#define ENCODE(t, ...) encode(t, &(struct pt_packet){ .type = __VA_ARGS__ })

static u64 cycle(const struct tracer *t)
{
	return t->now * CORE_RATIO / TSC_RATIO;
}

static void count_cycles(struct tracer *t)
{
	if (!(t->config & PT_CYC) || cycle(t) == t->last_cycle)
		return;
	ENCODE(t, ppt_cyc, .payload.cyc.value = cycle(t) - t->last_cycle);
	t->last_cycle = cycle(t);
}

static void state_time(struct tracer *t)
{
	count_cycles(t);
	ENCODE(t, ppt_tsc, .payload.tsc.tsc = t->now);
	if (t->config & PT_MTC)
		ENCODE(t, ppt_tma,
		       .payload.tma = { (u16)(t->now / TSC_PER_CTC), (u16)(t->now % TSC_PER_CTC) });
	ENCODE(t, ppt_cbr, .payload.cbr.ratio = CORE_RATIO);
}

void tracer_psb(struct tracer *t, u64 ip)
{
	t->psb_due = tracer_position(t) + PSB_PERIOD;
	t->last_ip = 0;
	ENCODE(t, ppt_psb);
	state_time(t);
	if (ip) {
		tracer_mode_64(t);
		tracer_ip(t, ppt_fup, ip);
	}
	ENCODE(t, ppt_psbend);
}

void tracer_enable(struct tracer *t)
{
	t->last_cycle = cycle(t) - 1; /* cycles are not counted while the unit is off */
	if (tracer_psb_is_due(t))
		tracer_psb(t, 0);
	else
		state_time(t);
}

void tracer_disable(struct tracer *t)
{
	while (tracer_position(t) % 16)
		ENCODE(t, ppt_pad);
}

void tracer_advance(struct tracer *t, u64 ticks)
{
	u64 end = t->now + ticks;

	while (tracer_mtc_within(t, end - t->now)) {
		u64 period = t->now / TSC_PER_MTC + 1;

		t->now = period * TSC_PER_MTC;
		count_cycles(t);
		ENCODE(t, ppt_mtc, .payload.mtc.ctc = (u8)period);
	}
	t->now = end;
}

void tracer_ip(struct tracer *t, enum pt_packet_type type, u64 ip)
{
	/* The first address after a PSB is whole: perf would complete it from an earlier one. */
	u64 changed = t->last_ip ? ip ^ t->last_ip : UINT64_MAX;
	enum pt_ip_compression compression = pt_ipc_suppressed;

	if (ip) {
		compression = changed >> 32   ? pt_ipc_sext_48
			      : changed >> 16 ? pt_ipc_update_32
					      : pt_ipc_update_16;
		t->last_ip = ip;
	}
	ENCODE(t, type, .payload.ip = { compression, ip });
}

void tracer_mode_64(struct tracer *t)
{
	ENCODE(t, ppt_mode, .payload.mode = { pt_mol_exec, .bits.exec.csl = 1 });
}

void tracer_tnt(struct tracer *t, u64 bits, u8 count)
{
	ENCODE(t, count > 6 ? ppt_tnt_64 : ppt_tnt_8, .payload.tnt = { count, bits });
}

void tracer_ptwrite(struct tracer *t, u64 payload, u8 size, u64 ip)
{
	bool with_fup = t->config & PT_FUP_ON_PTW;

	count_cycles(t);
	ENCODE(t, ppt_ptw, .payload.ptw = { payload, size == 8, with_fup });
	if (with_fup)
		tracer_ip(t, ppt_fup, ip);
}

void tracer_overflow(struct tracer *t)
{
	count_cycles(t);
	ENCODE(t, ppt_ovf);
	t->last_ip = 0;
}

/* libipt lacks these: a BBP for the basic block, a BIP for each of its items, and a BEP. */
void tracer_pebs(struct tracer *t, u64 ip, u64 counters)
{
	const u64 items[] = { ip, counters, t->now };

	buf_puts(&t->bytes, "\x02\x63\x04");
	for (size_t id = 0; id < ARRAY_SIZE(items); id++) {
		u8 packet[9] = { (u8)(id << 3 | 4) };

		store_le64(packet + 1, items[id]);
		buf_append(&t->bytes, packet, sizeof(packet));
	}
	buf_puts(&t->bytes, "\x02\x33");
}
