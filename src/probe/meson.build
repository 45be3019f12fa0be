library_sources += files(
  'argument.c',
  'definition.c',
  'fetch.c',
  'format.c',
  'loader.c',
  'probe_set.c',
  'ptw_stub.c',
  'register_tables.c',
  'registers.c',
  'saved.c',
  'scan.c',
  'tracefs.c',
)
