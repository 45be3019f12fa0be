library_sources += files(
  'config.c',
  'packet.c',
)
