library_sources += files(
  'backlog.c',
  'boundary.c',
  'call_values.c',
  'functions.c',
  'pairing.c',
  'pairs.c',
  'probed.c',
  'profile.c',
  'syscalls.c',
  'traced.c',
  'tracker.c',
)
