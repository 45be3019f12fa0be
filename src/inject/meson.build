library_sources += files(
  'copier.c',
  'description.c',
  'inject.c',
  'public_writer.c',
  'swapper.c',
)
