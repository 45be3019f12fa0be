# shellcheck shell=bash
# The set-up and build that every script shares. Messages go to standard error.

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
# shellcheck source=scripts/lib/packages.sh
. "$root/scripts/lib/packages.sh"
# shellcheck source=scripts/lib/libperf.sh
. "$root/scripts/lib/libperf.sh"

# Runs a command, and shows its output only if it fails.
quietly() {
	local log
	log=$("$@" 2>&1 </dev/null) && return
	echo "$log" >&2
	return 1
}

# build DIR [MESON_OPTION...]: configures DIR when its options are new, then brings it up to date.
build() {
	local dir=$1
	shift
	require_packages "${build_packages[@]}"
	require_libperf
	if [ ! -e "$dir/build.ninja" ]; then
		say "building in $dir"
		quietly meson setup "$dir" "$root" "$@"
		echo "$*" >"$dir/options"
	elif [ $# -gt 0 ] && [ "$*" != "$(cat "$dir/options" 2>/dev/null)" ]; then
		quietly meson configure "$dir" "$@"
		echo "$*" >"$dir/options"
	fi
	quietly ninja -C "$dir"
}
