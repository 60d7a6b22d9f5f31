# What there is to test. Sets test_table, kernel_names, bitcode_levels, bitcode_kernels and
# portable_examples.

# A row NAME builds tests/NAME.c, and runs it on each device as the test NAME-DEVICE.
#   suite    its Meson suite
#   kernels  the files of kernels/ whose images it loads
#   bitcode  it also runs on images that are linked with the bitcode, at these levels
#   devices  it runs on only these
#   builtin  it needs the library's own kernels, which only the vendor's compiler builds
bitcode_levels = ['O0', 'O2']
scenario_kernels = ['coop', 'lsa', 'notifier', 'signal', 'soak']
test_table = {
  'alloc': {'suite': 'alloc', 'kernels': ['barrier']},
  'atomic': {'suite': 'atomic', 'kernels': ['atomic'], 'bitcode': ['O2']},
  'barrier': {'suite': 'barrier', 'kernels': ['barrier'], 'bitcode': bitcode_levels},
  'barrier_faults': {'suite': 'barrier', 'kernels': ['barrier'], 'bitcode': bitcode_levels},
  'causes': {'suite': 'trace', 'kernels': ['barrier', 'lsa', 'tasks'], 'devices': ['cpu32', 'cuda', 'hip']},
  'collectives': {'suite': 'trace', 'kernels': ['program'], 'devices': ['cpu32']},
  'coop': {'suite': 'coop', 'kernels': ['coop'], 'bitcode': bitcode_levels},
  'executor': {'suite': 'program', 'kernels': ['coop'], 'devices': ['cpu32']},
  'lanes': {'suite': 'coop', 'kernels': ['lanes'], 'bitcode': ['O2']},
  'lock': {'suite': 'lock', 'kernels': ['lock'], 'bitcode': ['O2']},
  'lock_faults': {'suite': 'lock', 'kernels': ['lock'], 'bitcode': ['O2']},
  'lsa': {'suite': 'lsa', 'kernels': ['lsa'], 'bitcode': bitcode_levels},
  'lsa_processes': {'suite': 'lsa', 'kernels': ['lsa']},
  'lsa_teams': {'suite': 'lsa', 'kernels': ['lsa'], 'bitcode': bitcode_levels},
  'mistakes': {'suite': 'mistakes', 'kernels': ['mistakes', 'mistakes_checked']},
  'notifier': {'suite': 'notifier', 'kernels': ['notifier'], 'bitcode': bitcode_levels},
  'once': {'suite': 'barrier', 'kernels': ['once'], 'bitcode': ['O2']},
  'process': {'suite': 'alloc', 'kernels': ['barrier'], 'devices': ['cpu32', 'cuda', 'hip']},
  'program': {'suite': 'program', 'kernels': ['program'], 'bitcode': bitcode_levels},
  'reduce': {'suite': 'barrier', 'kernels': ['reduce'], 'bitcode': ['O2']},
  'ring': {'suite': 'notifier', 'kernels': ['notifier'], 'bitcode': bitcode_levels},
  'schedules': {'suite': 'schedules', 'kernels': scenario_kernels + ['mistakes'], 'devices': ['cpu32']},
  'segments': {'suite': 'lsa', 'kernels': ['stream'], 'builtin': true},
  'settings': {'suite': 'trace', 'kernels': ['program'], 'devices': ['cpu32']},
  'signal': {'suite': 'signal', 'kernels': ['signal'], 'bitcode': bitcode_levels},
  'soak': {'suite': 'soak', 'kernels': scenario_kernels},
  'stream': {'suite': 'stream', 'kernels': ['stream'], 'builtin': true},
  'stream_ranks': {'suite': 'stream', 'kernels': ['stream'], 'builtin': true},
  'stream_resets': {'suite': 'stream', 'kernels': ['stream'], 'builtin': true},
  'system': {'suite': 'lsa', 'kernels': ['lsa'], 'bitcode': bitcode_levels},
  'trace': {'suite': 'trace', 'kernels': ['barrier', 'lsa', 'signal'], 'bitcode': bitcode_levels},
  'trace_file': {'suite': 'trace', 'kernels': ['barrier', 'lsa']},
  'trace_jobs': {'suite': 'trace', 'kernels': ['program'], 'devices': ['cpu32']},
  'trace_runs': {'suite': 'trace', 'kernels': ['lsa'], 'devices': ['cpu32']},
  'trace_writers': {'suite': 'trace', 'kernels': ['program'], 'devices': ['cpu32']},
  'trap': {'suite': 'mistakes', 'kernels': ['barrier', 'lock', 'lsa', 'signal', 'watch']},
  'wait': {'suite': 'trace', 'kernels': ['wait']},
  'watch': {'suite': 'watch', 'kernels': ['watch'], 'bitcode': ['O2']},
}

# The folders of examples/ that run on every back end and need nothing else.
portable_examples = ['allreduce', 'hang', 'megakernel', 'stencil', 'workqueue']

kernel_names = []
foreach name, row : test_table
  foreach kernel : row['kernels']
    kernel_names += kernel in kernel_names ? [] : [kernel]
  endforeach
endforeach

bitcode_kernels = {} # by level
foreach level : bitcode_levels
  names = []
  foreach name, row : test_table
    foreach kernel : level in row.get('bitcode', []) ? row['kernels'] : []
      names += kernel in names ? [] : [kernel]
    endforeach
  endforeach
  bitcode_kernels += {level: names}
endforeach
