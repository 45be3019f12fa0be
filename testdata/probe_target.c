/* A program to put probes on. Tests count lines from each function's name, so keep them. */
#include <stdint.h>
#include <stdlib.h>

#define KEEP __attribute__((noinline, used))

struct point {
	int x, y;
};

struct shape {
	uint16_t sides;
	uint32_t filled : 1, shade : 9;
	const char *label;
	struct point corners[3];
	int grid[2][3];
	union {
		long area;
		struct shape *parent;
	};
};

volatile long total = 5;
long zeroed;
static const char *greeting = "hello";

static inline __attribute__((always_inline)) long scale(long value, int factor)
{
	total += value;
	return value * factor;
}

KEEP long draw(struct shape *shape, long count, const char *name)
{
	total += shape->sides + name[0];
	long first = scale(count, 3);

	total += first;
	return scale(total, 7);
}

KEEP long move(struct point to, int a, int b, int c, int d, int e, int stacked)
{
	total += to.x + a + b + c + d + e;
	return total + to.y + stacked;
}

KEEP double halve(double ratio, int unused)
{
	return ratio / 2;
}

KEEP long sum(const int *values, int count)
{
	long result = 0;

	for (int i = 0; i < count; i++) {
		result += values[i];
		total = result;
	}
	return result;
}

int main(int argc, char **argv)
{
	struct shape shape = { 3, 1, 300, greeting, { { 1, 2 }, { 3, -4 } }, { { 0 }, { 7, 8, 9 } } };

	shape.parent = &shape;
	if (argc > 2)
		greeting = argv[2];
	for (int i = 0; i < atoi(argv[1]); i++) {
		draw(&shape, 1000 + i, "square");
		move((struct point){ i, -i }, 1, 2, 3, 4, 5, 60 + i);
		zeroed += (long)halve(i, i) + sum(shape.grid[1], argc + 1);
	}
	return 0;
}
