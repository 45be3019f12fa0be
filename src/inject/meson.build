library_sources += files(
  'copier.c',
  'cut.c',
  'description.c',
  'held_records.c',
  'inject.c',
  'keep_range.c',
  'public_writer.c',
  'swapper.c',
  'synth_events.c',
  'synthesis.c',
  'trace_cut.c',
)
