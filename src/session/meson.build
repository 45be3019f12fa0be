library_sources += files(
  'dispatch.c',
  'machine.c',
  'maps.c',
  'order.c',
  'session.c',
)
