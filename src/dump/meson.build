library_sources += files(
  'dump.c',
  'packet_run.c',
  'records.c',
  'selection.c',
  'summary.c',
  'summary_json.c',
  'summary_text.c',
)
