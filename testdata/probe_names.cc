// C++ functions to find by name. Each one's parameter is called what the tests call it.
#define KEEP __attribute__((noinline, used))

volatile long sink;

namespace geo {
inline namespace v2 {
struct Circle {
	long radius;
	KEEP Circle(int constructor) { sink = constructor + 1; }
	KEEP void area(int circle_area) const { sink = circle_area + 2; }
	KEEP void operator<<(int shift) { sink = shift + 3; }
	KEEP void operator()(int call) { sink = call + 4; }
	KEEP operator long() { volatile int conversion = 12; return conversion; }
};
}

struct Square {
	KEEP void area(int square_area) { sink = square_area + 5; }
};

KEEP void scale(int scale_int) { sink = scale_int + 6; }
KEEP void scale(const Circle &scale_circle) { sink = scale_circle.radius + 7; }

template <typename T> struct Box {
	KEEP static void put(T box_put) { sink = box_put + 8; }
};
template struct Box<int>;
template struct Box<unsigned long>;

namespace {
KEEP void hidden(int anonymous) { sink = anonymous + 9; }
}

struct __attribute__((abi_tag("new"))) Label {};
KEEP Label label(int tagged) { sink = tagged + 10; return {}; }
}

KEEP void scale(long scale_global) { sink = scale_global + 11; }

int main() {}
