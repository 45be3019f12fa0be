# scripts/fuzz builds these with clang, and the whole project with -fsanitize=fuzzer-no-link.
harness = static_library('harness', 'harness.c', cli_sources,
  c_args: ['-Dmain=ptdump_main', '-Wno-missing-prototypes'],
  dependencies: internal)

foreach name : [
  'definitions',
  'dwarf',
  'formats',
  'inject',
  'probe_program',
  'probe_text',
  'records',
  'symbols',
  'trace',
  'where',
]
  executable(name, name + '.c',
    link_with: harness, link_args: '-fsanitize=fuzzer', dependencies: internal)
endforeach
