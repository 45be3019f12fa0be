library_sources += files(
  'dump.c',
  'packets.c',
  'records.c',
  'samples.c',
  'selection.c',
)
