library_sources += files(
  'backlog.c',
  'boundary.c',
  'functions.c',
  'pairing.c',
  'probed.c',
  'profile.c',
  'stack.c',
  'traced.c',
)
