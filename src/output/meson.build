library_sources += files(run_command('sh', '-c', 'cd "$0"; ls *.c', meson.current_source_dir(),
  check: false).stdout().split())

# The flame graph's script, as a C string.
library_sources += custom_target(input: 'flame_graph.js', output: 'flame_graph_script.c',
  capture: true, command: ['sh', '-c', '''
    echo "const char flame_graph_script[] = {"
    od -An -v -td1 "$0" | sed "s/[0-9][0-9]*/&,/g"
    echo "0 };"''', '@INPUT@'])
