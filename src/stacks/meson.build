library_sources += files(
  'call_stack.c',
  'thread_stack.c',
)
