// C++ variables that share a name, in different scopes.
#define KEEP __attribute__((noinline, used))

long count = 1;

namespace disk {
long count = 2, errors = 3;
enum class State { Idle, Busy } state;
KEEP long read() { return count + errors; }
}

namespace net {
long count = 4, errors = 5;
enum class State { Down, Up } state;
KEEP long send() { return count + errors; }

struct Peer {
	static long count;
	KEEP static long total() { return count; }
};
long Peer::count = 6;

struct Queue {
	long head, count;
	KEEP long length() { return count; }
};
}

int main(int argc, char **)
{
	count += argc;
	net::Queue queue{ argc, argc };
	return disk::read() + net::send() + net::Peer::total() + queue.length();
}
