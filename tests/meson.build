subdir('builder')
subdir('unit')

# For the warnings and the linters. tests/test_install.py builds them as a user would.
foreach name : ['count_records', 'sum_field']
  executable(name, '../examples' / name + '.c',
    include_directories: '../include', link_with: libptdump)
endforeach
