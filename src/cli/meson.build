cli_sources = files(
  'io.c',
  'main.c',
  'message.c',
  'options.c',
  'probe.c',
  'suggest.c',
)
