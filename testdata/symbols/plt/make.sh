#!/usr/bin/env bash
# Links calls.c in many ways, and lists the targets of its five calls as llvm-objdump shows them.
set -euo pipefail
cd "$(dirname "$0")"

link() {
	clang --target="$2" -fuse-ld="$3" "${@:4}" -O1 -nostdlib -fno-ident -shared -fPIC \
		-Wl,-s,-z,max-page-size=4096,-z,noseparate-code,-z,norelro calls.c -o "$1.so"
	# shellcheck disable=SC2046
	echo "$1.so" $(llvm-objdump -d -j .text --no-show-raw-insn ${triple:+--triple=$triple} "$1.so" |
		sed -nE 's/.*\t(call[lq]|blx?|brasl|jal)\t(%r14, )?(0x[0-9a-f]+).*/\3/p' | tail -n 5)
}

{
	link x86_64-bfd x86_64-linux-gnu bfd
	link x86_64-bfd-ibt x86_64-linux-gnu bfd -fcf-protection -Wl,-z,ibtplt
	link x86_64-bfd-now x86_64-linux-gnu bfd -Wl,-z,now
	link x86_64-lld x86_64-linux-gnu lld
	link x86_64-lld-ibt x86_64-linux-gnu lld -fcf-protection
	link x86_64-lld-retpoline x86_64-linux-gnu lld -Wl,-z,retpolineplt
	link x86_64-lld-retpoline-now x86_64-linux-gnu lld -Wl,-z,retpolineplt,-z,now
	link x86_64-mold x86_64-linux-gnu mold
	link i386-bfd i386-linux-gnu bfd
	link i386-lld i386-linux-gnu lld
	link i386-lld-retpoline i386-linux-gnu lld -Wl,-z,retpolineplt
	link i386-mold i386-linux-gnu mold
	link arm64-lld aarch64-linux-gnu lld
	link arm64-lld-bti-pac aarch64-linux-gnu lld -mbranch-protection=standard -Wl,-z,pac-plt
	triple=armv7a link arm-lld armv7a-linux-gnueabihf lld -marm
	triple=armv7a link arm-mold armv7a-linux-gnueabihf mold -marm
	link s390x-mold s390x-linux-gnu mold
} >targets.txt
