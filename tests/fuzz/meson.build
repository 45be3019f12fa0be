# scripts/fuzz builds these with clang, and the whole project with -fsanitize=fuzzer-no-link.
harness = static_library('harness', 'harness.c', cli_sources,
  c_args: ['-Dmain=ptdump_main', '-Wno-missing-prototypes'],
  dependencies: internal)

foreach source : run_command('sh', '-c', 'cd "$0"; ls *.c | grep -vx harness.c', meson.current_source_dir(),
  check: false).stdout().split()
  executable(source.split('.')[0], source,
    link_with: harness, link_args: '-fsanitize=fuzzer', dependencies: internal)
endforeach
