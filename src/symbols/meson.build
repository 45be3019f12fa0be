library_sources += files(
  'binaries.c',
  'binary.c',
  'binary_elf.c',
  'build_id.c',
  'code_file.c',
  'debuginfod.c',
  'demangle.c',
  'elf_file.c',
  'elf_symbols.c',
  'jitdump.c',
  'kcore.c',
  'kernel.c',
  'plt.c',
  'plt_stub.c',
  'root.c',
  'running.c',
  'search.c',
  'symbol_list.c',
  'symbol_table.c',
  'unpack.c',
)
library_deps += [
  dependency('libdebuginfod').partial_dependency(compile_args: true, includes: true),
  cc.find_library('dl'),
]
subdir('dwarf')
