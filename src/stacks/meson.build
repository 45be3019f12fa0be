library_sources += files(
  'call_stack.c',
  'frame_layout.c',
  'stack_ends.c',
  'thread_stack.c',
  'unwind.c',
  'unwind_code.c',
  'unwind_expression.c',
  'walk.c',
)
