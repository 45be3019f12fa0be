library_sources += files(
  'arch.c',
  'arena.c',
  'buf.c',
  'error.c',
  'escape.c',
  'field.c',
  'file.c',
  'idmap.c',
  'vec.c',
)
