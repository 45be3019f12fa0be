// SPDX-License-Identifier: GPL-2.0-only
#include "base/digits.h"

#define TEN(head)                                                                                 \
	head "0", head "1", head "2", head "3", head "4", head "5", head "6", head "7", head "8", \
		head "9"
#define HUNDRED(head)                                                                             \
	TEN(head "0"), TEN(head "1"), TEN(head "2"), TEN(head "3"), TEN(head "4"), TEN(head "5"), \
		TEN(head "6"), TEN(head "7"), TEN(head "8"), TEN(head "9")

const char three_digits[1000][4] = {
	HUNDRED("0"), HUNDRED("1"), HUNDRED("2"), HUNDRED("3"), HUNDRED("4"),
	HUNDRED("5"), HUNDRED("6"), HUNDRED("7"), HUNDRED("8"), HUNDRED("9"),
};
