library_sources += files(
  'dispatch.c',
  'order.c',
  'session.c',
)
