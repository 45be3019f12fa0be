library_sources += files(
  'dump.c',
  'packet_run.c',
  'packets.c',
  'records.c',
  'sample_json.c',
  'sample_text.c',
  'selection.c',
  'summary.c',
  'summary_json.c',
  'summary_text.c',
)
