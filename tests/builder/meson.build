executable('synth',
  files(
    'definitions.c', 'machine.c', 'main.c', 'output.c', 'pebs.c', 'probes.c', 'samples.c',
    'synth.c', 'tracer.c', 'truth.c',
  ),
  dependencies: internal)
