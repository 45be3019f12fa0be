library_sources += files(
  'dumper.c',
  'packet_list.c',
)
