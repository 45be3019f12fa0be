library_sources += files(
  'json.c',
)
