library_deps += dependency('libdeflate')
library_sources += files(
  'code_ranges.c',
  'debug_info.c',
  'frame_program.c',
  'frame_rule.c',
  'frame_table.c',
  'line_table.c',
  'linked_files.c',
  'position_cache.c',
  'range_map.c',
  'scopes.c',
  'sections.c',
  'source_index.c',
  'unit.c',
)
