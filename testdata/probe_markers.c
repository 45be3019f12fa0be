/* A program with SDT markers, and with floats and enums for probes to read. */
#include <sys/sdt.h>

enum state { IDLE, BUSY, DEAD = -1 };
typedef enum { SMALL = 4, LARGE = 8 } grade;

struct job {
	double cost;
	float share;
	enum state state;
	grade size;
};

volatile long served = 40;

__attribute__((noinline, used)) void serve(struct job *job, int id, const char *name)
{
	STAP_PROBE3(shop, order, id, name, 7L);
	served += job->size;
	STAP_PROBE(shop, done);
}

int main(void)
{
	struct job jobs[] = { { 0.1, 0.25f, BUSY, SMALL }, { -2.5e10, 1.1f, DEAD, LARGE },
			      { 0.1, 3, (enum state)9, LARGE } };

	for (int i = 0; i < 3; i++)
		serve(&jobs[i], i % 2 ? -5 : 12, i ? "tea" : "milk");
	return 0;
}
