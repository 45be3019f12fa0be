library_sources += files(
  'dump.c',
  'listing.c',
  'packet_run.c',
  'selection.c',
  'summary.c',
  'summary_json.c',
  'summary_text.c',
)
