project('ptdump', 'c',
  version: '0.2.0',
  license: 'GPL-2.0-only',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-DPTD_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion', '-Wno-sign-conversion', '-Wshadow', '-Wformat=2', '-Wundef', '-Wvla',
    '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wwrite-strings', '-Wpointer-arith',
    '-Wimplicit-fallthrough', '-fno-semantic-interposition'),
  language: 'c')

# Few distributions package libperf, so without one the project builds its own, and ships it.
libperf = dependency('libperf', include_type: 'system',
  required: get_option('wrap_mode') == 'nodownload')
if libperf.found()
  libperf_dir = libperf.get_variable(pkgconfig: 'libdir')
else
  message('libperf is not installed: using the one in the user\'s cache, and building it if need be')
  libperf_prefix = run_command('scripts/libperf', check: true).stdout().strip()
  libperf_dir = libperf_prefix / 'lib'
  libperf = declare_dependency(
    compile_args: ['-isystem', libperf_prefix / 'include'],
    dependencies: cc.find_library('perf', dirs: libperf_dir))
endif

libipt = cc.find_library('ipt')
library_deps = [
  libperf,
  libipt,
  dependency('libzstd'),
  dependency('libelf'),
  dependency('libdw'),
  dependency('liblzma'),
  dependency('zlib'),
  dependency('libseccomp'),
  cc.find_library('iberty'),
  cc.find_library('Zydis'),
  dependency('threads'),
]

includes = include_directories('include', 'src', 'decoders')

# Lowest layer first: each may use only those above it in this list.
library_sources = []
subdir('src/base')
subdir('src/data')
subdir('src/symbols')
subdir('src/session')
subdir('src/probe')
subdir('decoders/tracepoint')
subdir('src/event')
subdir('src/aux')
subdir('decoders/intel-pt')
subdir('decoders/intel-pt/dump')
subdir('src/stacks')
subdir('src/values')
subdir('src/pipeline')
subdir('src/calls')
subdir('src/report')
subdir('src/inject')
subdir('src/output')
subdir('src/dump')

# The command and the unit tests link the library's objects directly, internals included.
objects = static_library('ptdump-internal', library_sources,
  include_directories: includes, dependencies: library_deps, pic: true)
internal = declare_dependency(
  link_with: objects,
  include_directories: includes,
  dependencies: library_deps)

subdir('src/cli')

# A libperf that the system's loader would not find is installed in a private folder.
private_dir = get_option('libdir') / 'ptdump'
program_rpath = ''
library_rpath = ''
if not (libperf_dir.startswith('/usr/lib') or libperf_dir.startswith('/lib'))
  library_rpath = '$ORIGIN/ptdump'
  program_rpath = '$ORIGIN' / run_command('realpath', '-ms',
    '--relative-to', get_option('prefix') / get_option('bindir'),
    get_option('prefix') / private_dir, check: true).stdout().strip()
  # For a copy of the program elsewhere, such as one named perf.
  program_rpath += ':' + get_option('prefix') / private_dir
  soname = run_command('sh', '-c', 'objdump -p "$0" | sed -n "s/^ *SONAME *//p"',
    libperf_dir / 'libperf.so', check: true).stdout().strip()
  custom_target(input: libperf_dir / 'libperf.so', output: soname == '' ? 'libperf.so' : soname,
    command: ['cp', '-L', '@INPUT@', '@OUTPUT@'], install: true, install_dir: private_dir)
endif

ptdump = executable('ptdump', cli_sources,
  dependencies: internal, install: true, install_rpath: program_rpath)

version_script = meson.current_source_dir() / 'src/libptdump.map'
libptdump = shared_library('ptdump',
  link_whole: objects,
  link_args: ['-Wl,--version-script=' + version_script, '-Wl,--gc-sections'],
  link_depends: version_script,
  dependencies: library_deps,
  version: meson.project_version(),
  install: true,
  install_rpath: library_rpath)
install_subdir('include/ptdump', install_dir: get_option('includedir'))

# No dependency shows in the headers, so a user of the library needs none of their .pc files.
import('pkgconfig').generate(
  name: 'ptdump',
  description: 'Reads and writes perf.data recordings, with Intel PT',
  libraries: ['-L${libdir}', '-lptdump'])

install_data('src/cli/completion.bash',
  rename: 'ptdump', install_dir: get_option('datadir') / 'bash-completion/completions')
if meson.can_run_host_binaries()
  custom_target(input: 'docs/ptdump.1.in', output: 'ptdump.1', capture: true,
    command: [find_program('python3'), files('scripts/lib/man_page.py'), '@INPUT@', ptdump],
    install: true, install_dir: get_option('mandir') / 'man1')
endif

if get_option('tests')
  subdir('tests')
endif
if get_option('fuzz')
  subdir('tests/fuzz')
endif
