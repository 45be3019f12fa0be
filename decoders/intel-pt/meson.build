library_sources += files(
  'assembly.c',
  'chunk.c',
  'config.c',
  'hit.c',
  'overlap.c',
  'packet.c',
  'pebs_route.c',
  'pebs_sample.c',
  'scan.c',
  'scan_fast.c',
  'stretch.c',
  'trace.c',
)
