// SPDX-License-Identifier: GPL-2.0-only
#include <fnmatch.h>
#include <math.h>

#include "values/condition.h"

/* As in SQL: && gives the least of its operands, || the greatest, and ! leaves unknown alone. */
enum truth {
	TRUTH_FALSE,
	TRUTH_UNKNOWN,
	TRUTH_TRUE,
};

#define ORDER_OF(a, b) ((a) < (b) ? ORDER_LESS : (a) > (b) ? ORDER_GREATER : ORDER_EQUAL)

static __int128 integer_of(const struct ptd_field *value)
{
	return value->type == PTD_FIELD_SIGNED ? (__int128)(s64)value->value
					       : (__int128)value->value;
}

/* A char is text of one byte. It is put in `byte`. */
static bool as_text(const struct ptd_field *value, char *byte, struct span *text)
{
	*byte = (char)value->value;
	*text = value->type == PTD_FIELD_CHAR ? (struct span){ (const u8 *)byte, 1 }
					      : field_span(value);
	return value->type == PTD_FIELD_CHAR || value->type == PTD_FIELD_STRING;
}

static enum value_order order_of(const struct ptd_field *value,
				 const struct where_constant *constant)
{
	struct span text;
	char byte;

	if (constant->type == PTD_FIELD_STRING)
		return as_text(value, &byte, &text) &&
				       span_same(text, (struct span){ (const u8 *)constant->text,
								      constant->length })
			       ? ORDER_EQUAL
			       : ORDER_NONE;
	if (value->type == PTD_FIELD_FLOAT) {
		/* So that a float that prints as 0.1 equals 0.1. */
		double real =
			value->count == sizeof(float) ? (float)constant->real : constant->real;

		return isnan(value->real) ? ORDER_NONE : ORDER_OF(value->real, real);
	}
	if (!field_is_number(value))
		return ORDER_NONE;
	if (constant->type == PTD_FIELD_FLOAT)
		return ORDER_OF((long double)integer_of(value), constant->real);
	return ORDER_OF(integer_of(value),
			value->type == PTD_FIELD_SIGNED ? constant->as_signed : constant->integer);
}

static NOINLINE bool matches_glob(const struct condition *condition, const struct ptd_field *value)
{
	char copy[RECORD_SIZE_MAX + 1], byte;
	struct span text;

	if (!as_text(value, &byte, &text))
		return false;
	if (condition->ref.flags & VALUE_LASTS)
		return !fnmatch(condition->constant.text, value->bytes, 0);

	/* A field has no NUL after it, and is no longer than its record. */
	text.size = MIN(text.size, sizeof(copy) - 1);
	if (text.size)
		memcpy(copy, text.data, text.size);
	copy[text.size] = '\0';
	return !fnmatch(condition->constant.text, copy, 0);
}

static bool holds_for(const struct condition *condition, const struct ptd_field *value)
{
	if (condition->kind == CONDITION_ORDER)
		return condition->orders & order_of(value, &condition->constant);
	if (condition->kind == CONDITION_GLOB)
		return matches_glob(condition, value);
	return field_is_number(value) &&
	       zero_extend(value->value, condition->ref.bits) & (u64)condition->constant.integer;
}

static enum truth evaluate(const struct condition *condition, const struct value_subject *subject)
{
	const struct condition *operand = condition->operands;
	struct ptd_field value;
	enum truth truth;

	switch (condition->kind) {
	case CONDITION_ANY:
		for (truth = TRUTH_FALSE; operand && truth != TRUTH_TRUE; operand = operand->next) {
			enum truth own = evaluate(operand, subject);

			truth = MAX(truth, own);
		}
		return truth;
	case CONDITION_ALL:
		for (truth = TRUTH_TRUE; operand && truth != TRUTH_FALSE; operand = operand->next) {
			enum truth own = evaluate(operand, subject);

			truth = MIN(truth, own);
		}
		return truth;
	case CONDITION_NOT:
		return TRUTH_TRUE - evaluate(operand, subject);
	default:
		if (!value_read(&condition->ref, subject, &value))
			return TRUTH_UNKNOWN;
		return holds_for(condition, &value) ? TRUTH_TRUE : TRUTH_FALSE;
	}
}

bool where_accepts(const struct where *where, const struct value_subject *subject)
{
	if (where_accepts_entry(where, subject))
		return true;
	if (!where->reads_branches)
		return false;

	struct value_subject entry = *subject;

	while (++entry.branch < event_branch_count(subject->event))
		if (evaluate(where->root, &entry) == TRUTH_TRUE)
			return true;
	return false;
}

bool where_accepts_entry(const struct where *where, const struct value_subject *subject)
{
	return !where || evaluate(where->root, subject) == TRUTH_TRUE;
}

void where_free(struct where *where)
{
	if (where)
		arena_free(&where->arena);
	free(where);
}
