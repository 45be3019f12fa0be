library_sources += files(
  'census.c',
  'data_source.c',
  'field_value.c',
  'scope.c',
  'value.c',
  'value_filter.c',
  'value_tree.c',
  'where.c',
  'where_parse.c',
)
