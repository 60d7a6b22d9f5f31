under_tsan = get_option('b_sanitize').contains('thread')
built = {'cuda': have_cuda, 'hip': have_hip}
unbuildable = []
foreach backend, is_built : built
  unbuildable += is_built or get_option(backend).disabled() ? [] : [backend]
endforeach

test_args = [
  '-DKERNEL_DIR="@0@"'.format(kernel_dir),
  '-DFIXTURE_DIR="@0@"'.format(meson.current_source_dir() / 'fixtures'),
  '-DTRACE_COMMAND="@0@"'.format(gpusync_trace.full_path()),
  '-DUNBUILDABLE_BACKENDS="@0@"'.format(' '.join(unbuildable)),
  '-DUNDER_TSAN=@0@'.format(under_tsan.to_int()),
  cc.get_supported_arguments('-Wno-gnu-zero-variadic-macro-arguments'),
]
harness = declare_dependency(compile_args: test_args, include_directories: kernel_include, dependencies: [gpusync_dep, check, libm, vendor_graph])
harness = declare_dependency(
  dependencies: harness,
  link_with: static_library('harness', 'graph.c', 'harness.c', 'ranks.c', dependencies: harness),
)

# Tests ask for more memory than there is, which must fail and not end the process.
sanitizer_env = {
  'ASAN_OPTIONS': 'allocator_may_return_null=1',
  'TSAN_OPTIONS': 'allocator_may_return_null=1:halt_on_error=1:die_after_fork=0',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
}
devices = {
  'cpu32': {'GPUSYNC_BACKEND': 'cpu', 'GPUSYNC_CPU_WARP': '32'},
  'cpu64': {'GPUSYNC_BACKEND': 'cpu', 'GPUSYNC_CPU_WARP': '64'},
  'cuda': {'GPUSYNC_BACKEND': 'cuda'},
  'hip': {'GPUSYNC_BACKEND': 'hip'},
}

# By source file: the suite that it belongs to.
programs = {
  'alloc': 'alloc',
  'barrier': 'barrier',
  'barrier_faults': 'barrier',
  'coop': 'coop',
  'executor': 'program',
  'lsa': 'lsa',
  'lsa_processes': 'lsa',
  'notifier': 'notifier',
  'program': 'program',
  'signal': 'signal',
  'trace': 'trace',
  'trace_file': 'trace',
}

test_programs = {}
foreach name, suite : programs
  test_programs += {name: executable('test-' + name, name + '.c', 'main.c', dependencies: harness)}
  foreach device, env : devices
    if name == 'executor' and env['GPUSYNC_BACKEND'] != 'cpu'
      continue
    endif
    # Each uses the whole device, be it a GPU or the CPU, and some wait out short deadlines.
    test(
      name + '-' + device,
      test_programs[name],
      env: env + sanitizer_env,
      suite: [suite, env['GPUSYNC_BACKEND']],
      depends: [kernel_images, gpusync_trace],
      is_parallel: false,
      timeout: 600,
    )
  endforeach
endforeach
