/* Compiled in many ways by tests/dwarf_support.py. It is never run. */
#define INLINE static inline __attribute__((always_inline))
#define REAL __attribute__((noinline))

volatile int sink;

INLINE void innermost(int x)
{
	sink = x;
	sink += 3;
}

INLINE void middle(int x)
{
	innermost(x + 1);
	if (sink > 7)
		innermost(x * 5);
}

/* With --gc-sections, its DWARF stays behind at address zero, on top of real code. */
#ifndef FOUR
#define FOUR(x) x x x x
#endif
REAL void unused(int x)
{
	FOUR(FOUR(middle(x++);))
}

REAL __attribute__((cold)) void complain(int x)
{
	innermost(-x);
}

INLINE void outermost(int x)
{
	for (int i = 0; i < x; i++) {
		if (__builtin_expect(sink == 99, 0))
			complain(i);
		middle(i);
	}
}

#line 100 "generated/other.c"
REAL void work(int x)
{
	outermost(x);
	sink = 0;
	middle(x);
}

void _start(void)
{
	for (;;)
		work(sink);
}
