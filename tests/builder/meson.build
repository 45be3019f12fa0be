executable('synth',
  files(
    'definitions.c', 'flow.c', 'machine.c', 'main.c', 'output.c', 'pebs.c', 'probes.c',
    'samples.c', 'stepper.c', 'synth.c', 'tracer.c', 'truth.c',
  ),
  dependencies: internal)

# Every call keeps its frame, so that perf can follow the call chains.
executable('workload', 'workload.c',
  c_args: ['-fno-omit-frame-pointer', '-fno-optimize-sibling-calls'],
  override_options: ['optimization=1'],
  include_directories: includes,
  dependencies: dependency('threads'))
