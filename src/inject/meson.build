library_sources += files(
  'copier.c',
  'cut.c',
  'description.c',
  'inject.c',
  'made_events.c',
  'public_writer.c',
  'reach.c',
  'reserve.c',
  'swapper.c',
  'synthesis.c',
  'trace_cut.c',
)
