/* SPDX-License-Identifier: GPL-2.0-only */
/* The forms in which .debug_info and the headers of .debug_line store a value. */
#ifndef PTD_SYMBOLS_DWARF_FORM_H
#define PTD_SYMBOLS_DWARF_FORM_H

#include "symbols/dwarf/encoding.h"

struct dwarf_format {
	u16 version;
	u8 address_size; /* 4 or 8 */
	u8 offset_size;
};

/* What `number` means depends on the form: a constant, an offset, an index or an address. */
struct dwarf_value {
	u64 form;
	union {
		u64 number;
		const char *text; /* for DW_FORM_string */
	};
};

static inline u64 cursor_u24(struct cursor *c)
{
	const u8 *bytes = cursor_take(c, 3);
	size_t low = c->swap != HOST_IS_BIG_ENDIAN ? 2 : 0;

	return bytes ? (u64)bytes[2 - low] << 16 | (u64)bytes[1] << 8 | bytes[low] : 0;
}

/* Blocks are skipped. The cursor fails at an unknown form. */
static ALWAYS_INLINE struct dwarf_value form_read(struct cursor *c, u64 form,
						  const struct dwarf_format *format)
{
	struct dwarf_value value = { .form = form == DW_FORM_indirect ? cursor_uleb(c) : form };

	switch (value.form) {
	case DW_FORM_flag_present:
	case DW_FORM_implicit_const:
		break;
	case DW_FORM_data1:
	case DW_FORM_ref1:
	case DW_FORM_flag:
	case DW_FORM_strx1:
	case DW_FORM_addrx1:
		value.number = cursor_u8(c);
		break;
	case DW_FORM_data2:
	case DW_FORM_ref2:
	case DW_FORM_strx2:
	case DW_FORM_addrx2:
		value.number = cursor_u16(c);
		break;
	case DW_FORM_strx3:
	case DW_FORM_addrx3:
		value.number = cursor_u24(c);
		break;
	case DW_FORM_data4:
	case DW_FORM_ref4:
	case DW_FORM_ref_sup4:
	case DW_FORM_strx4:
	case DW_FORM_addrx4:
		value.number = cursor_u32(c);
		break;
	case DW_FORM_data8:
	case DW_FORM_ref8:
	case DW_FORM_ref_sup8:
	case DW_FORM_ref_sig8:
		value.number = cursor_u64(c);
		break;
	case DW_FORM_addr:
		value.number = cursor_uint(c, format->address_size);
		break;
	case DW_FORM_ref_addr:
		value.number = cursor_uint(c, format->version == 2 ? format->address_size
								   : format->offset_size);
		break;
	case DW_FORM_strp:
	case DW_FORM_line_strp:
	case DW_FORM_strp_sup:
	case DW_FORM_sec_offset:
	case DW_FORM_GNU_ref_alt:
	case DW_FORM_GNU_strp_alt:
		value.number = cursor_uint(c, format->offset_size);
		break;
	case DW_FORM_udata:
	case DW_FORM_ref_udata:
	case DW_FORM_strx:
	case DW_FORM_addrx:
	case DW_FORM_loclistx:
	case DW_FORM_rnglistx:
	case DW_FORM_GNU_addr_index:
	case DW_FORM_GNU_str_index:
		value.number = cursor_uleb(c);
		break;
	case DW_FORM_sdata:
		value.number = cursor_sleb(c);
		break;
	case DW_FORM_string:
		value.text = cursor_string(c);
		break;
	case DW_FORM_data16:
		cursor_take(c, 16);
		break;
	case DW_FORM_block1:
		cursor_take(c, cursor_u8(c));
		break;
	case DW_FORM_block2:
		cursor_take(c, cursor_u16(c));
		break;
	case DW_FORM_block4:
		cursor_take(c, cursor_u32(c));
		break;
	case DW_FORM_block:
	case DW_FORM_exprloc:
		cursor_take(c, cursor_uleb(c));
		break;
	default:
		cursor_fail(c);
	}
	return value;
}

#endif
