library_sources += files(
  'loop.c',
  'machine.c',
  'maps.c',
  'order.c',
  'record_accessors.c',
  'session.c',
)
