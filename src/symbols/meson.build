library_sources += files(
  'binaries.c',
  'binary.c',
  'build_id.c',
  'code_file.c',
  'demangle.c',
  'elf_file.c',
  'elf_symbols.c',
  'symbol_list.c',
  'plt.c',
  'root.c',
  'running.c',
  'search.c',
  'symbol_table.c',
)
subdir('dwarf')
