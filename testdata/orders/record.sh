#!/bin/sh
# Makes the recordings in this folder, as root on x86-64 with the folder's symfs/opt/demo at /opt/demo.
set -eu

gcc -O0 -g -ffreestanding -nostdlib -static -fdebug-prefix-map="$PWD"=/opt/demo -Wl,--build-id \
	-o /opt/demo/orders orders.c
record="perf record -q --no-buildid-cache --no-bpf-event"
$record -o before.data -e cpu-clock:u -c 500000 -g /opt/demo/orders
$record -o after.data -e cpu-clock:u -c 500000 -g /opt/demo/orders --by-halves
$record -o waits.data -e sched:sched_switch -g --user-callchains --switch-events /opt/demo/orders

trap 'perf probe -q -d "orders:*"' EXIT
perf probe -q -x /opt/demo/orders -a 'orders:enqueue=enqueue order=%di:s64' -a 'orders:ship=ship order=%di:s64'
$record -o probes.data -e orders:enqueue,orders:ship /opt/demo/orders
