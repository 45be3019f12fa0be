// SPDX-License-Identifier: GPL-2.0-only
#include "output/insn_text.h"

#include <inttypes.h>

#include "event/code.h"
#include "event/instruction.h"
#include "event/locate.h"

/* kcore has more code than the records map. */
static size_t read_code(const struct ptd_event *event, u64 ip, u8 *bytes, size_t size)
{
	struct binary *kernel = ip >> 63 ? binaries_kernel(event->scratch->binaries) : NULL;

	if (kernel && event->context->kernel && !context_find_code(event->context, ip).mapping)
		return binary_read_code(kernel, ip, bytes, size);
	return event_read_code(event, ip, bytes, size);
}

/* An interrupt has no instruction of its own. As in perf, it shows the one that it came before. */
static size_t read_instruction(const struct ptd_event *event, u8 bytes[INSTRUCTION_SIZE_MAX])
{
	const u64 ip = ptd_event_ip(event);
	const bool is_branch = event->kind == PTD_EVENT_BRANCH;

	if (is_branch && event->branch.return_to != ip)
		return read_code(event, ip, bytes, (size_t)(event->branch.return_to - ip));
	if (event_space(event) == SPACE_FOREIGN || event->scratch->arch != ARCH_X86)
		return 0;

	const size_t size = read_code(event, ip, bytes, INSTRUCTION_SIZE_MAX);
	const unsigned int mode =
		!is_branch && event->sample.mode ? event->sample.mode : event_code_mode(event, ip);

	return size ? instruction_decode(bytes, size, mode).size : 0;
}

static void render_instruction(const struct ptd_event *event, u64 columns, struct buf *out)
{
	u8 bytes[INSTRUCTION_SIZE_MAX];
	const size_t size = read_instruction(event, bytes);

	if (columns & COLUMN_INSNLEN)
		buf_printf(out, " ilen: %zu", size);
	for (size_t i = 0; i < size && columns & COLUMN_INSN; i++)
		buf_printf(out, i ? " %02x" : " insn: %02x", bytes[i]);
}

void insn_text(struct printer *printer, const struct ptd_event *event, u64 columns, struct buf *out)
{
	const struct ipc ipc =
		event->kind == PTD_EVENT_BRANCH ? event->branch.ipc : event->sample.ipc;

	if (columns & COLUMN_IPC && ipc.cycles && ipc.instructions) {
		const u64 percent = 100 * ipc.instructions / ipc.cycles;

		buf_printf(out, " \t IPC: %" PRIu64 ".%02" PRIu64 " (%" PRIu64 "/%" PRIu64 ") ",
			   percent / 100, percent % 100, ipc.instructions, ipc.cycles);
	}
	columns &= COLUMN_INSN | COLUMN_INSNLEN;
	if (!columns)
		return;
	/* Branches have a cache of whole lines. */
	if (event->kind == PTD_EVENT_BRANCH) {
		render_instruction(event, columns, out);
		return;
	}

	const struct frame frame = { ptd_event_ip(event), event_space(event) };
	const void *code = frame.space == SPACE_KERNEL && event->context->patched
				   ? (const void *)event->context->patched
				   : frame_maps(event->context, frame).maps;
	const struct snippet_key key = { columns | (u64)event->sample.mode << 8 | SNIPPET_INSN,
					 (uintptr_t)code, frame.address };

	snippet_append(&printer->snippets, key, out, render_instruction(event, columns, out));
}
