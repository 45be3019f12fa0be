cmocka = dependency('cmocka')

# tests/test_units.py runs one program for each NAME_test.c.
foreach source : run_command('sh', '-c', 'cd "$0"; ls *_test.c', meson.current_source_dir(),
  check: false).stdout().split()
  executable(source.split('.')[0], source, dependencies: [internal, cmocka])
endforeach
