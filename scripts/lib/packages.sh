# shellcheck shell=bash
# Installs missing Debian packages; on other systems, names them.

# Each entry is PACKAGE:KIND:PROOF, where the proof is a command, a header, a Python module
# or one of clang's run-time libraries.
# shellcheck disable=SC2034  # read by the scripts that source this file
{
	build_packages=(
		gcc:command:cc libc6-dev:header:stdio.h make:command:make meson:command:meson
		ninja-build:command:ninja pkg-config:command:pkg-config xz-utils:command:xz
		libzstd-dev:header:zstd.h
		libipt-dev:header:intel-pt.h libzydis-dev:header:Zydis/Zydis.h
		libelf-dev:header:gelf.h libdw-dev:header:elfutils/libdw.h
		liblzma-dev:header:lzma.h libiberty-dev:header:libiberty/demangle.h
		libdeflate-dev:header:libdeflate.h zlib1g-dev:header:zlib.h
		libdebuginfod-dev:header:elfutils/debuginfod.h libseccomp-dev:header:seccomp.h
	)
	test_packages=(
		libcmocka-dev:header:cmocka.h python3-pytest:module:pytest linux-perf:command:perf
		zstd:command:zstd g++:command:c++ groff-base:command:groff
		systemtap-sdt-dev:header:sys/sdt.h
		parallel:command:parallel python3-pytest-xdist:module:xdist dwz:command:dwz
	)
	bench_packages=(
		linux-perf:command:perf time:command:/usr/bin/time nodejs:command:node
		binutils:command:readelf python3.11-dbg:command:python3.11-dbg
	)
	fuzz_packages=(clang:command:clang libclang-rt-dev:runtime:fuzzer)
	lint_packages=(
		clang-format:command:clang-format clang-tidy:command:clang-tidy git:command:git
		shellcheck:command:shellcheck flake8:module:flake8 mypy:module:mypy
	)
}

# The distribution's Python sees the distribution's packages; the first on PATH may not.
python=$(command -v /usr/bin/python3 || echo python3)

say() { echo "ptdump: $*" >&2; }
die() {
	say "$@"
	exit 1
}

has_apt() { command -v apt-get >/dev/null && [ -e /etc/debian_version ]; }

as_root() {
	if [ "$(id -u)" = 0 ]; then
		"$@"
	elif command -v sudo >/dev/null; then
		sudo "$@"
	else
		die "sudo is missing; run this as root: $*"
	fi
}

apt_update() {
	[ -n "${apt_updated-}" ] || as_root apt-get update -qq >&2
	apt_updated=yes
}

is_present() {
	case $1 in
	command) command -v "$2" >/dev/null ;;
	header) [ -e "/usr/include/$2" ] || echo "#include <$2>" | cc -E - >/dev/null 2>&1 ;;
	module) "$python" -c "import $2" 2>/dev/null ;;
	runtime) compgen -G "$(clang -print-runtime-dir 2>/dev/null)/libclang_rt.$2*" >/dev/null ;;
	esac
}

require_packages() {
	local entry package kind proof missing=()
	for entry; do
		IFS=: read -r package kind proof <<<"$entry"
		is_present "$kind" "$proof" || missing+=("$package")
	done
	[ ${#missing[@]} -gt 0 ] || return 0
	has_apt || die "install your system's equivalents of these Debian packages: ${missing[*]}"
	say "installing ${missing[*]}"
	apt_update
	as_root env DEBIAN_FRONTEND=noninteractive \
		apt-get install -y -qq --no-install-recommends "${missing[@]}" >&2 </dev/null
}
