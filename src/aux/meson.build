library_sources += files(
  'chunk.c',
  'config.c',
  'index.c',
  'queues.c',
)
