// SPDX-License-Identifier: GPL-2.0-only
#include "tracepoint/pointer.h"

#define IPV4_SIZE 4
#define IPV6_SIZE 16
#define IPV6_GROUPS 8
#define MAC_SIZE 6
#define UUID_SIZE 16

/* Linux's, on every architecture. */
enum {
	FAMILY_INET = 2,
	FAMILY_INET6 = 10,
	SOCKADDR_PORT = 2,
	SOCKADDR_IPV4 = 4,
	SOCKADDR_IPV6 = 8,
};

static bool has(const char *extension, char modifier)
{
	return strchr(extension + 1, modifier);
}

static u16 load_be16(const u8 *bytes)
{
	return load_u16(bytes, !HOST_IS_BIG_ENDIAN);
}

static char *put_ipv4(char *out, const u8 *address, bool padded, bool reversed)
{
	for (size_t i = 0; i < IPV4_SIZE; i++) {
		u8 byte = address[reversed ? IPV4_SIZE - 1 - i : i];

		out = padded ? put_decimal_digits(out, byte, 3) : put_unsigned(out, byte);
		*out++ = '.';
	}
	return out - 1;
}

/* The first of the longest runs of two or more zero groups. Returns its length. */
static size_t find_zero_run(const u8 *address, size_t groups, size_t *start)
{
	size_t longest = 0;

	for (size_t i = 0, run = 0; i < groups; i++) {
		run = load_be16(address + 2 * i) ? 0 : run + 1;
		if (run > longest && run > 1) {
			longest = run;
			*start = i + 1 - run;
		}
	}
	return longest;
}

static char *put_short_ipv6(char *out, const u8 *address)
{
	bool is_mapped = !memcmp(address, "\0\0\0\0\0\0\0\0\0\0\xff\xff", 12);
	bool is_isatap = (address[8] | 2) == 2 && !memcmp(address + 9, "\0\x5e\xfe", 3);
	size_t groups = is_mapped || is_isatap ? 6 : IPV6_GROUPS;
	size_t run_start = groups;
	size_t run = find_zero_run(address, groups, &run_start);

	for (size_t i = 0; i < groups; i++) {
		if (i == run_start) {
			out = put_literal(out, "::");
			i += run - 1;
			continue;
		}
		if (i && i != run_start + run)
			*out++ = ':';
		out = put_hex(out, load_be16(address + 2 * i));
	}
	if (groups == IPV6_GROUPS)
		return out;
	return put_ipv4(put_literal(out, ":"), address + 2 * groups, false, false);
}

static char *put_ipv6(char *out, const u8 *address, const char *extension)
{
	if (extension[0] == 'I' && has(extension, 'c'))
		return put_short_ipv6(out, address);
	for (size_t i = 0; i < IPV6_GROUPS; i++) {
		if (i && extension[0] == 'I')
			*out++ = ':';
		out = put_hex_digits(out, load_be16(address + 2 * i), 4);
	}
	return out;
}

/* In either order, because a format calls a sockaddr an array of bytes and nothing swaps it. */
static unsigned int family_of(const u8 *sockaddr)
{
	return sockaddr[0] && sockaddr[1] ? 0 : sockaddr[0] | sockaddr[1];
}

static char *put_sockaddr(char *out, const u8 *sockaddr, const char *extension)
{
	bool has_port = has(extension, 'p');

	if (family_of(sockaddr) == FAMILY_INET) {
		out = put_ipv4(out, sockaddr + SOCKADDR_IPV4, extension[0] == 'i', false);
	} else if (family_of(sockaddr) == FAMILY_INET6) {
		out = put_ipv6(put_bytes(out, "[", has_port), sockaddr + SOCKADDR_IPV6, extension);
		out = put_bytes(out, "]", has_port);
	} else {
		return out;
	}
	if (has_port)
		out = put_unsigned(put_literal(out, ":"), load_be16(sockaddr + SOCKADDR_PORT));
	return out;
}

static char *put_ip(char *out, const u8 *address, const char *extension, bool big_endian)
{
	if (extension[1] == 'S')
		return put_sockaddr(out, address, extension);
	if (extension[1] == '6')
		return put_ipv6(out, address, extension);
	return put_ipv4(out, address, extension[0] == 'i',
			has(extension, 'l') || (has(extension, 'h') && !big_endian));
}

static char *put_mac(char *out, const u8 *bytes, const char *extension)
{
	for (size_t i = 0; i < MAC_SIZE; i++) {
		if (i && extension[0] == 'M')
			*out++ = extension[1] == 'F' ? '-' : ':';
		out = put_hex_digits(out, bytes[extension[1] == 'R' ? MAC_SIZE - 1 - i : i], 2);
	}
	return out;
}

static char *put_uuid(char *out, const u8 *bytes, char style)
{
	static const u8 little_endian_order[] = { 3, 2, 1, 0, 5, 4, 7, 6 };
	const char *digits = style == 'B' || style == 'L' ? "0123456789ABCDEF" : "0123456789abcdef";

	for (size_t i = 0; i < UUID_SIZE; i++) {
		bool is_reordered =
			(style == 'l' || style == 'L') && i < sizeof(little_endian_order);
		u8 byte = bytes[is_reordered ? little_endian_order[i] : i];

		if (i >= 4 && i <= 10 && i % 2 == 0)
			*out++ = '-';
		*out++ = digits[byte >> 4];
		*out++ = digits[byte & 0xf];
	}
	return out;
}

void print_hex_bytes(struct buf *out, struct span bytes, char separator)
{
	for (size_t i = 0; i < bytes.size; i++) {
		char *p = put_bytes(buf_reserve(out, 1 + DIGITS_MAX), &separator, i && separator);

		buf_commit(out, put_hex_digits(p, bytes.data[i], 2));
	}
}

void print_bitmask(struct buf *out, struct span bitmap, size_t bits, const struct origin *origin)
{
	for (size_t digit = (bits + 3) / 4; digit--;) {
		u64 value = 0;

		for (size_t bit = 4 * digit; bit < MIN(4 * digit + 4, bits); bit++)
			value |= (u64)bitmap_test(bitmap, bit, origin) << bit % 4;
		buf_hex(out, value);
		if (digit && digit % 8 == 0)
			buf_putc(out, ',');
	}
}

void print_bit_list(struct buf *out, struct span bitmap, size_t bits, const struct origin *origin)
{
	size_t start = out->size;

	for (size_t bit = 0; bit < bits; bit++) {
		size_t first = bit;

		while (bit < bits && bitmap_test(bitmap, bit, origin))
			bit++;
		if (bit == first)
			continue;
		if (out->size > start)
			buf_putc(out, ',');
		buf_unsigned(out, first);
		if (bit - 1 > first) {
			buf_putc(out, '-');
			buf_unsigned(out, bit - 1);
		}
	}
}

bool pointer_reads_bytes(const char *extension)
{
	if (extension[0] == 'I' || extension[0] == 'i')
		return extension[1] && strchr("46S", extension[1]);
	return extension[0] && strchr("MmUhb", extension[0]);
}

static char hex_separator(char style)
{
	return (char)(style == 'C' ? ':' : style == 'D' ? '-' : style == 'N' ? '\0' : ' ');
}

static size_t address_size(const char *extension, struct span bytes)
{
	if (extension[0] == 'U')
		return UUID_SIZE;
	if (extension[0] == 'M' || extension[0] == 'm')
		return MAC_SIZE;
	if (extension[1] != 'S')
		return extension[1] == '6' ? IPV6_SIZE : IPV4_SIZE;
	if (bytes.size >= SOCKADDR_PORT && family_of(bytes.data) == FAMILY_INET6)
		return SOCKADDR_IPV6 + IPV6_SIZE;
	return SOCKADDR_IPV4 + IPV4_SIZE;
}

static void print_address(struct buf *out, const char *extension, struct span bytes,
			  const struct origin *origin)
{
	char *next = buf_reserve(out, 4 * DIGITS_MAX);

	if (bytes.size < address_size(extension, bytes))
		next = put_literal(next, "(null)");
	else if (extension[0] == 'U')
		next = put_uuid(next, bytes.data, extension[1]);
	else if (extension[0] == 'M' || extension[0] == 'm')
		next = put_mac(next, bytes.data, extension);
	else
		next = put_ip(next, bytes.data, extension, origin->swap != HOST_IS_BIG_ENDIAN);
	buf_commit(out, next);
}

void pointer_print(struct buf *out, const char *extension, struct span bytes, size_t width,
		   const struct origin *origin)
{
	if (extension[0] == 'h')
		print_hex_bytes(out, (struct span){ bytes.data, MIN(bytes.size, width) },
				hex_separator(extension[1]));
	else if (extension[0] != 'b')
		print_address(out, extension, bytes, origin);
	else if (extension[1] == 'l')
		print_bit_list(out, bytes, MIN(8 * bytes.size, width), origin);
	else
		print_bitmask(out, bytes, MIN(8 * bytes.size, width), origin);
}
