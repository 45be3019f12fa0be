subdir('builder')
subdir('unit')

# For the warnings and the linters. tests/test_install.py builds them as a user would.
foreach name : ['count_records', 'hot_stacks', 'sum_field']
  executable(name, '../examples' / name + '.c',
    include_directories: '../include', link_with: libptdump)
endforeach

executable('print_values', 'programs/print_values.c',
  include_directories: '../include', link_with: libptdump)
shared_module('failing_malloc', 'programs/failing_malloc.c', name_prefix: '')
