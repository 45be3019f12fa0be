library_sources += files(
  'jit_queue.c',
  'loop.c',
  'machine.c',
  'maps.c',
  'order.c',
  'process_maps.c',
  'record_accessors.c',
  'session.c',
  'text_poke.c',
  'tool.c',
)
