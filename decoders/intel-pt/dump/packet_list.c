// SPDX-License-Identifier: GPL-2.0-only
/* Intel PT packets as perf lists them, and as JSON. */
#include "intel-pt/dump/packet_list.h"

#define PACKET_LINE_MAX 384
#define VALUES_MAX 4

enum packet_value {
	PAYLOAD,
	DETAIL,
	FUP_FOLLOWS
};

enum notation {
	DECIMAL = 1,
	HEX,	  /* in JSON, a string */
	CODE,	  /* hexadecimal in text, a number in JSON */
	CODE_2,	  /* the same, with two digits at least */
	OUTCOMES, /* a T or an N for each branch */
	UNSHOWN,  /* in JSON only */
};

/* Of a fixed size, so that copying one takes no loop. */
struct phrase {
	char text[23];
	u8 size;
};

struct value {
	struct phrase label, key;
	u8 notation, source, shift, width;
};

/* The forms of a packet that show other values than is usual for its type. */
enum {
	FORM_NO_IP = PACKET_TRIG + 1,
	FORM_TRIG_WITH_COUNT,
	FORMS
};

/* clang-format off */
#define PHRASE(text) { text, sizeof(text) - 1 }
#define BITS(label, key, notation, source, shift, width) \
	{ PHRASE(label), PHRASE("\"" key "\":"), notation, source, shift, width }
#define WHOLE(label, key, notation, source) BITS(label, key, notation, source, 0, 64)
#define FUP_FLAG WHOLE(" IP:", "fup", DECIMAL, FUP_FOLLOWS)
#define ADDRESS { .values = { WHOLE(" ", "ip", HEX, PAYLOAD), WHOLE("", "ip_bytes", UNSHOWN, DETAIL) } }
#define TRIGGERS \
	FUP_FLAG, BITS(" Triggers ", "triggers", HEX, PAYLOAD, 0, 8), \
	BITS(" More:", "more", DECIMAL, DETAIL, 5, 1)

static const struct form {
	struct value values[VALUES_MAX];
	struct phrase ending;
} forms[FORMS] = {
	[PACKET_TNT] = { .values = {
		WHOLE(" ", "bits", OUTCOMES, PAYLOAD),
		WHOLE(" (", "count", DECIMAL, DETAIL) }, .ending = PHRASE(")") },
	[PACKET_TIP] = ADDRESS,
	[PACKET_TIP_PGE] = ADDRESS,
	[PACKET_TIP_PGD] = ADDRESS,
	[PACKET_FUP] = ADDRESS,
	[FORM_NO_IP] = { .values = {
		WHOLE("", "ip_bytes", UNSHOWN, DETAIL) }, .ending = PHRASE(" no ip") },
	[PACKET_MODE_EXEC] = { .values = {
		BITS(" IF:", "if", DECIMAL, DETAIL, 2, 1),
		WHOLE(" ", "mode", DECIMAL, PAYLOAD) } },
	[PACKET_MODE_TSX] = { .values = {
		BITS(" TXAbort:", "tx_abort", DECIMAL, PAYLOAD, 1, 1),
		BITS(" InTX:", "in_tx", DECIMAL, PAYLOAD, 0, 1) } },
	[PACKET_TSC] = { .values = { WHOLE(" ", "tsc", CODE, PAYLOAD) } },
	[PACKET_TMA] = { .values = {
		WHOLE(" CTC ", "ctc", CODE, PAYLOAD), WHOLE(" FC ", "fc", CODE, DETAIL) } },
	[PACKET_MTC] = { .values = { WHOLE(" ", "ctc", CODE, PAYLOAD) } },
	[PACKET_CYC] = { .values = { WHOLE(" ", "cycles", CODE, PAYLOAD) } },
	[PACKET_CBR] = { .values = { WHOLE(" ", "ratio", CODE, PAYLOAD) } },
	[PACKET_PIP] = { .values = {
		BITS(" ", "payload", HEX, PAYLOAD, 1, 63),
		BITS(" (NR=", "nr", DECIMAL, PAYLOAD, 0, 1) }, .ending = PHRASE(")") },
	[PACKET_VMCS] = { .values = { WHOLE(" ", "payload", HEX, PAYLOAD) } },
	[PACKET_MNT] = { .values = { WHOLE(" ", "payload", HEX, PAYLOAD) } },
	[PACKET_PTW] = { .values = {
		WHOLE(" ", "payload", HEX, PAYLOAD), FUP_FLAG,
		WHOLE("", "payload_size", UNSHOWN, DETAIL) } },
	[PACKET_EXSTOP] = { .values = { FUP_FLAG } },
	[PACKET_MWAIT] = { .values = {
		WHOLE(" ", "payload", HEX, PAYLOAD),
		BITS(" Hints ", "hints", CODE, PAYLOAD, 0, 8),
		BITS(" Extensions ", "extensions", CODE, PAYLOAD, 32, 2) } },
	[PACKET_PWRE] = { .values = {
		WHOLE(" ", "payload", HEX, PAYLOAD),
		BITS(" HW:", "hw", DECIMAL, PAYLOAD, 7, 1),
		BITS(" CState:", "cstate", DECIMAL, PAYLOAD, 12, 4),
		BITS(" Sub-CState:", "sub_cstate", DECIMAL, PAYLOAD, 8, 4) } },
	[PACKET_PWRX] = { .values = {
		WHOLE(" ", "payload", HEX, PAYLOAD),
		BITS(" Last CState:", "last_cstate", DECIMAL, PAYLOAD, 4, 4),
		BITS(" Deepest CState:", "deepest_cstate", DECIMAL, PAYLOAD, 0, 4),
		BITS(" Wake Reason ", "wake_reason", CODE, PAYLOAD, 8, 4) } },
	[PACKET_BBP] = { .values = {
		WHOLE(" SZ ", "item_size", DECIMAL, DETAIL),
		WHOLE("-byte Type ", "type", CODE, PAYLOAD) } },
	[PACKET_BIP] = { .values = {
		WHOLE(" ID ", "id", CODE_2, DETAIL), WHOLE(" Value ", "value", HEX, PAYLOAD) } },
	[PACKET_BEP] = { .values = { FUP_FLAG } },
	[PACKET_CFE] = { .values = {
		FUP_FLAG, WHOLE(" Type ", "type", CODE_2, DETAIL),
		WHOLE(" Vector ", "vector", CODE, PAYLOAD) } },
	[PACKET_EVD] = { .values = {
		WHOLE(" Type ", "type", CODE_2, DETAIL),
		WHOLE(" Payload ", "payload", HEX, PAYLOAD) } },
	[PACKET_TRIG] = { .values = { TRIGGERS } },
	[FORM_TRIG_WITH_COUNT] = { .values = {
		TRIGGERS, BITS(" Count:", "count", DECIMAL, PAYLOAD, 8, 16) } },
};
/* clang-format on */

static ALWAYS_INLINE const struct form *form_of(const struct packet *packet)
{
	if (packet->type >= PACKET_TIP && packet->type <= PACKET_FUP &&
	    packet->detail == IP_SUPPRESSED)
		return &forms[FORM_NO_IP];
	if (packet->type == PACKET_TRIG && packet->detail & TRIG_HAS_COUNT)
		return &forms[FORM_TRIG_WITH_COUNT];
	return &forms[packet->type];
}

#define for_each_value(value, form)                      \
	for (const struct value *value = (form)->values; \
	     (value) < (form)->values + VALUES_MAX && (value)->notation; (value)++)

static ALWAYS_INLINE u64 value_in(const struct packet *packet, const struct value *value)
{
	const u64 sources[] = { packet->payload, packet->detail, packet->fup_follows };

	return zero_extend(sources[value->source] >> value->shift, value->width);
}

static ALWAYS_INLINE char *put_phrase(char *p, const struct phrase *phrase)
{
	memcpy(p, phrase, sizeof(*phrase));
	return p + phrase->size;
}

/* Eight at a time: the multiplication spreads their bits over the bytes, the oldest first. */
static ALWAYS_INLINE char *put_outcomes(char *p, const struct packet *packet)
{
	u64 bits = packet->payload << 1 << (63 - packet->detail);

	for (unsigned int done = 0; done < packet->detail; done += 8, bits <<= 8) {
		u64 taken = (bits >> 56) * 0x8040201008040201 >> 7 & EVERY_BYTE(1);

		store_le64(p + done, EVERY_BYTE('N') + taken * ('T' - 'N'));
	}
	return p + packet->detail;
}

static ALWAYS_INLINE char *put_text_values(char *p, const struct packet *packet)
{
	const struct form *form = form_of(packet);

	for_each_value(value, form)
	{
		u64 number = value_in(packet, value);

		p = put_phrase(p, &value->label);
		if (value->notation == DECIMAL)
			p = put_short_decimal(p, (u32)number);
		else if (value->notation == OUTCOMES)
			p = put_outcomes(p, packet);
		else if (value->notation != UNSHOWN)
			p = put_hex_padded(put_literal(p, "0x"), number,
					   value->notation == CODE_2 ? 2 : 1);
	}
	return put_phrase(p, &form->ending);
}

static ALWAYS_INLINE char *put_json_values(char *p, const struct packet *packet)
{
	const struct form *form = form_of(packet);

	for_each_value(value, form)
	{
		*p = ',';
		p = put_phrase(p + (value != form->values), &value->key);
		if (value->notation == HEX)
			p = put_literal(put_hex(put_literal(p, "\"0x"), value_in(packet, value)),
					"\"");
		else if (value->notation == OUTCOMES)
			p = put_literal(put_outcomes(put_literal(p, "\""), packet), "\"");
		else
			p = put_unsigned(p, value_in(packet, value));
	}
	return p;
}

static ALWAYS_INLINE void list_run(struct buf *out, const struct packet_run *run, bool as_json,
				   const struct simd *simd)
{
	const u8 *at = run->bytes.data, *end = at + run->bytes.size;
	unsigned int item_size = run->state;
	struct phrase names[PACKET_TRIG + 1] = { 0 };

	for (u64 offset = run->offset; at < end;) {
		struct packet packet = packet_at(at, end, &item_size);
		struct phrase *name = &names[packet.type];
		char *p = buf_reserve(out, PACKET_LINE_MAX);

		if (unlikely(!name->size))
			name->size =
				(u8)(stpcpy(name->text, packet_name(packet.type)) - name->text);
		if (as_json) {
			p = put_phrase(put_literal(p, "{\"kind\":\"packet\",\"packet\":\""), name);
			p = put_unsigned(put_literal(p, "\",\"offset\":"), offset);
			p = put_short_decimal(put_literal(p, ",\"size\":"), packet.size);
			p = put_json_values(put_literal(p, ",\"fields\":{"), &packet);
			p = put_literal(p, "}}\n");
		} else {
			p = put_literal(put_hex_padded(put_literal(p, ".  "), offset, 8), ": ");
			simd->hex_row(p, at, packet.size);
			p = put_phrase(put_literal(p + HEX_ROW_WIDTH, " "), name);
			p = put_literal(put_text_values(p, &packet), "\n");
		}
		buf_commit(out, p);
		at += packet.size;
		offset += packet.size;
	}
}

void list_packets(struct buf *out, const struct packet_run *run, bool as_json,
		  const struct simd *simd)
{
	if (as_json)
		list_run(out, run, true, simd);
	else
		list_run(out, run, false, simd);
}
