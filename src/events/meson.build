library_sources += files(
  'embedded_probes.c',
  'filter.c',
  'span.c',
)
