library_sources += files(
  'call_stack.c',
  'stack_ends.c',
  'thread_stack.c',
  'unwind.c',
  'unwind_code.c',
  'unwind_expression.c',
  'walk.c',
)
