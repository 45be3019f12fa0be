cli_sources = files(
  'dump.c',
  'info.c',
  'inject.c',
  'io.c',
  'main.c',
  'message.c',
  'options.c',
  'probe.c',
  'suggest.c',
)
