project('ptdump', 'c',
  version: '0.1.0',
  license: 'GPL-2.0-only',
  meson_version: '>= 0.61',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'])

cc = meson.get_compiler('c')
add_project_arguments(
  '-D_GNU_SOURCE', '-D_FILE_OFFSET_BITS=64', '-DPTD_VERSION="@0@"'.format(meson.project_version()),
  cc.get_supported_arguments(
    '-Wconversion', '-Wno-sign-conversion', '-Wshadow', '-Wformat=2', '-Wundef', '-Wvla',
    '-Wmissing-prototypes', '-Wstrict-prototypes', '-Wwrite-strings', '-Wpointer-arith',
    '-Wimplicit-fallthrough', '-fno-semantic-interposition',
    # For a struct of a few hundred bytes, gcc's inline `rep stos` is several times slower.
    '-mstringop-strategy=libcall'),
  language: 'c')

libperf = dependency('libperf', include_type: 'system')
libipt = cc.find_library('ipt')
library_deps = [
  libperf,
  libipt,
  dependency('libtraceevent', include_type: 'system'),
  dependency('libzstd'),
  dependency('libelf'),
  dependency('libdw'),
  dependency('liblzma'),
  cc.find_library('iberty'),
  cc.find_library('Zydis'),
  dependency('threads'),
]

includes = include_directories('include', 'src', 'decoders')

# Lowest layer first: each may use only those above it in this list.
library_sources = []
subdir('src/base')
subdir('src/data')
subdir('src/session')
subdir('src/symbols')
subdir('src/probe')
subdir('decoders/tracepoint')
subdir('decoders/intel-pt')
subdir('src/events')
subdir('src/inject')
subdir('src/output')
subdir('src/dump')

# The command and the unit tests link the library's objects directly, internals included.
internal = declare_dependency(
  link_with: static_library('ptdump-internal', library_sources,
    include_directories: includes, dependencies: library_deps, pic: true),
  include_directories: includes,
  dependencies: library_deps)

subdir('src/cli')
ptdump = executable('ptdump', cli_sources, dependencies: internal, install: true)

if get_option('tests')
  subdir('tests')
endif
