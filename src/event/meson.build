library_sources += files(
  'catalog.c',
  'embedded_probes.c',
  'event.c',
  'filter.c',
  'itrace.c',
  'locate.c',
  'power.c',
  'trace_loss.c',
)
