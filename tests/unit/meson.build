cmocka = dependency('cmocka')

# tests/test_units.py runs one program for each NAME_test.c.
foreach name : [
  'base',
  'simd',
  'tool',
  'symbols',
  'fetch',
  'probe_set',
  'tracepoint',
  'writer',
]
  executable(name + '_test', name + '_test.c', dependencies: [internal, cmocka])
endforeach
