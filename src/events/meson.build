library_sources += files(
  'filter.c',
  'span.c',
)
