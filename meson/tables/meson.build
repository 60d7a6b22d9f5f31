# What there is to test. Sets test_table, kernel_names, bitcode_kernels and portable_examples.

# A row NAME builds tests/NAME.c, and runs it on each device as the test NAME-DEVICE.
#   suite    its Meson suite
#   kernels  the files of kernels/ whose images it loads
#   bitcode  it also runs on images that are linked with the bitcode
#   devices  it runs on only these
scenario_kernels = ['coop', 'lsa', 'notifier', 'signal', 'soak']
test_table = {
  'alloc': {'suite': 'alloc', 'kernels': ['barrier']},
  'barrier': {'suite': 'barrier', 'kernels': ['barrier'], 'bitcode': true},
  'barrier_faults': {'suite': 'barrier', 'kernels': ['barrier'], 'bitcode': true},
  'causes': {'suite': 'trace', 'kernels': ['barrier', 'lsa', 'tasks'], 'devices': ['cpu32', 'cuda', 'hip']},
  'collectives': {'suite': 'trace', 'kernels': ['program'], 'devices': ['cpu32']},
  'coop': {'suite': 'coop', 'kernels': ['coop'], 'bitcode': true},
  'executor': {'suite': 'program', 'kernels': ['coop'], 'devices': ['cpu32']},
  'lsa': {'suite': 'lsa', 'kernels': ['lsa'], 'bitcode': true},
  'lsa_processes': {'suite': 'lsa', 'kernels': ['lsa']},
  'lsa_teams': {'suite': 'lsa', 'kernels': ['lsa'], 'bitcode': true},
  'mistakes': {'suite': 'mistakes', 'kernels': ['mistakes', 'mistakes_checked']},
  'notifier': {'suite': 'notifier', 'kernels': ['notifier'], 'bitcode': true},
  'process': {'suite': 'alloc', 'kernels': ['barrier'], 'devices': ['cpu32', 'cuda', 'hip']},
  'program': {'suite': 'program', 'kernels': ['program'], 'bitcode': true},
  'reduce': {'suite': 'barrier', 'kernels': ['reduce'], 'bitcode': true},
  'ring': {'suite': 'notifier', 'kernels': ['notifier'], 'bitcode': true},
  'schedules': {'suite': 'schedules', 'kernels': scenario_kernels + ['mistakes'], 'devices': ['cpu32']},
  'settings': {'suite': 'trace', 'kernels': ['program'], 'devices': ['cpu32']},
  'signal': {'suite': 'signal', 'kernels': ['signal'], 'bitcode': true},
  'soak': {'suite': 'soak', 'kernels': scenario_kernels},
  'system': {'suite': 'lsa', 'kernels': ['lsa'], 'bitcode': true},
  'trace': {'suite': 'trace', 'kernels': ['barrier', 'lsa', 'signal'], 'bitcode': true},
  'trace_file': {'suite': 'trace', 'kernels': ['barrier', 'lsa']},
  'trace_jobs': {'suite': 'trace', 'kernels': ['program'], 'devices': ['cpu32']},
  'trace_runs': {'suite': 'trace', 'kernels': ['lsa'], 'devices': ['cpu32']},
  'trace_writers': {'suite': 'trace', 'kernels': ['program'], 'devices': ['cpu32']},
  'trap': {'suite': 'mistakes', 'kernels': ['barrier', 'lsa', 'signal']},
  'wait': {'suite': 'trace', 'kernels': ['wait']},
}

# The folders of examples/ that run on every back end and need nothing else.
portable_examples = ['allreduce', 'hang', 'stencil', 'workqueue']

kernel_names = []
bitcode_kernels = []
foreach name, row : test_table
  foreach kernel : row['kernels']
    kernel_names += kernel in kernel_names ? [] : [kernel]
    bitcode_kernels += row.get('bitcode', false) and kernel not in bitcode_kernels ? [kernel] : []
  endforeach
endforeach
