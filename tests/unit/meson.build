cmocka = dependency('cmocka')

# tests/test_units.py runs one program for each NAME_test.c.
foreach name : [
  'aggregation',
  'base',
  'calls',
  'distribution',
  'fetch',
  'frame_table',
  'maps',
  'parquet',
  'probe_set',
  'simd',
  'snippets',
  'symbol_table',
  'symbols',
  'tool',
  'tracepoint',
  'writer',
]
  executable(name + '_test', name + '_test.c', dependencies: [internal, cmocka])
endforeach
