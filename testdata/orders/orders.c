// SPDX-License-Identifier: GPL-2.0-only
/* The program of the manual's walkthroughs. It needs no library, so each of its frames has a name. */
#include <sys/syscall.h>

#define CUSTOMERS 20000
#define BATCHES 12
#define BATCH_MAX 16
#define LINES 3000

#define FUNCTION __attribute__((noipa)) static

static long customers[CUSTOMERS], queue[BATCH_MAX], queued, seed = 1;
static volatile long revenue;
static int searches_by_halves;

static inline __attribute__((always_inline)) void system_call(long number, long argument)
{
	__asm__ volatile("syscall" : "+a"(number) : "D"(argument), "S"(0) : "rcx", "r11", "memory");
}

static long random_below(long limit)
{
	seed = seed * 48271 % 2147483647;
	return seed % limit;
}

FUNCTION void wait_for_reply(long microseconds)
{
	long time[] = { 0, microseconds * 1000 };

	system_call(SYS_nanosleep, (long)time);
}

FUNCTION long find_customer(long id)
{
	long low = 0, high = CUSTOMERS;

	while (customers[low] != id) {
		long middle = (low + high) / 2;

		if (!searches_by_halves)
			low++;
		else if (customers[middle] <= id)
			low = middle;
		else
			high = middle;
	}
	return low;
}

FUNCTION void add_up_lines(void)
{
	for (long line = 0; line < 20 * LINES; line++)
		revenue += random_below(100);
}

FUNCTION void check_credit(void)
{
	for (int i = 0; i < 45; i++)
		revenue += find_customer(3 * random_below(CUSTOMERS));
}

FUNCTION void print_label(void)
{
	for (int i = 0; i < 12; i++)
		revenue += find_customer(3 * random_below(CUSTOMERS));
}

FUNCTION void enqueue(long order)
{
	queue[queued++] = order;
}

FUNCTION void ship(long order)
{
	revenue += order;
	print_label();
}

FUNCTION void fetch_orders(long *next)
{
	wait_for_reply(1000);
	for (long count = 1 + random_below(BATCH_MAX); count; count--)
		enqueue(++*next);
}

FUNCTION void commit(void)
{
	wait_for_reply(8000);
}

FUNCTION void process_batch(void)
{
	for (long i = 0; i < queued; i++) {
		check_credit();
		add_up_lines();
		ship(queue[i]);
	}
	queued = 0;
	commit();
}

/* With any argument, it finds customers by binary search. */
__attribute__((used)) FUNCTION void main(long argc)
{
	long next = 0;

	searches_by_halves = argc > 1;
	for (long i = 0; i < CUSTOMERS; i++)
		customers[i] = 3 * i;
	for (int batch = 0; batch < BATCHES; batch++) {
		fetch_orders(&next);
		process_batch();
	}
	system_call(SYS_exit, 0);
}

__asm__(".globl _start\n.type _start, @function\n_start:\n"
	"xor %ebp, %ebp\nmov (%rsp), %rdi\ncall main\nhlt\n.size _start, . - _start");
