cli_sources = files(
  'main.c',
  'message.c',
  'probe.c',
)
