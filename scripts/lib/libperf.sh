# shellcheck shell=bash
# Provides libperf. Debian has no package for it, so it is built once into
# the user's cache: from the kernel tree in $PTDUMP_KERNEL_TREE, or else from linux-source.

libperf_prefix=${XDG_CACHE_HOME:-${HOME:-$root/build}/.cache}/ptdump/libperf

# unpack_kernel_tools DIR: the few megabytes of the kernel source package that libperf needs.
unpack_kernel_tools() {
	local package
	has_apt || die "libperf is missing: install it (libperf-devel on Fedora)," \
		"or set PTDUMP_KERNEL_TREE to a Linux source tree"
	apt_update
	package=$(apt-cache search --names-only '^linux-source-[0-9.]+$' | cut -d' ' -f1 |
		sort -V | tail -n 1)
	[ -n "$package" ] || die "apt has no linux-source package; set PTDUMP_KERNEL_TREE"
	say "downloading $package (about 150 MB) to build libperf"
	(cd "$1" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$package") >&2
	dpkg-deb --fsys-tarfile "$1/$package"_*.deb | tar -xO "./usr/src/$package.tar.xz" |
		xz -dT0 | tar -x -C "$1" --strip-components=1 --wildcards \
		"$package"/tools/{arch,build,include,scripts} \
		"$package"/tools/lib/{api,perf,str_error_r.c,zalloc.c}
}

build_libperf() (
	work=$(mktemp -d)
	trap 'rm -rf "$work"' EXIT
	mkdir "$work/out"
	[ -n "${PTDUMP_KERNEL_TREE-}" ] || unpack_kernel_tools "$work"
	say "building libperf into $libperf_prefix"
	# The .pc file goes in last, so that an interrupted build does not count as done.
	for target in install_lib install_headers install_pkgconfig; do
		make -C "${PTDUMP_KERNEL_TREE:-$work}/tools/lib/perf" OUTPUT="$work/out/" \
			prefix="$libperf_prefix" libdir_relative=lib EXTRA_CFLAGS='-O2 -Wno-error' \
			"$target" >"$work/log" 2>&1 && continue
		cat "$work/log" >&2
		die "libperf did not build"
	done
)

require_own_libperf() {
	[ -e "$libperf_prefix/lib/pkgconfig/libperf.pc" ] || build_libperf
}

require_libperf() {
	pkg-config --exists libperf || require_own_libperf
}
