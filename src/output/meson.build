library_sources += files(
  'field_lines.c',
  'json.c',
  'record_text.c',
  'user_record_text.c',
)
