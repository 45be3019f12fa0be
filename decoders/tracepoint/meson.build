library_sources += files(
  'c_syntax.c',
  'expr.c',
  'expr_build.c',
  'expr_parse.c',
  'layout.c',
  'payload.c',
  'pointer.c',
  'print.c',
  'print_fmt.c',
  'tracepoint.c',
  'tracing_data.c',
)
