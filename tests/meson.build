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
  '-DUNDER_ASAN=@0@'.format(get_option('b_sanitize').contains('address').to_int()),
  '-DUNDER_TSAN=@0@'.format(under_tsan.to_int()),
  cc.get_supported_arguments('-Wno-gnu-zero-variadic-macro-arguments'),
]
probe_args = '-DUNBUILDABLE_BACKENDS="@0@"'.format(' '.join(unbuildable))
harness = declare_dependency(compile_args: [test_args, probe_args], include_directories: [kernel_include, lib_include], dependencies: [gpusync_dep, check, libm, vendor_graph])
harness = declare_dependency(
  dependencies: harness,
  link_with: static_library('harness', 'graph.c', 'harness.c', 'ranks.c', 'scenarios.c', dependencies: harness),
)

# Tests ask for more memory than there is, which must fail and not end the process. And a
# fake stack for each fiber would be more mappings than a process may have.
sanitizer_env = {
  'ASAN_OPTIONS': 'allocator_may_return_null=1:detect_stack_use_after_return=0',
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
  'schedules': 'schedules',
  'signal': 'signal',
  'soak': 'soak',
  'trace': 'trace',
  'trace_file': 'trace',
  'wait': 'trace',
}

test_programs = {}
foreach name, suite : programs
  test_programs += {name: executable('test-' + name, name + '.c', 'main.c', dependencies: harness)}
  foreach device, env : devices
    if name in ['executor', 'schedules'] and device != 'cpu32'
      continue
    endif
    # Each uses the whole device, be it a GPU or the CPU, and some wait out short deadlines.
    test(
      name + '-' + device,
      test_programs[name],
      env: env + sanitizer_env,
      suite: [suite, env['GPUSYNC_BACKEND']] + (device == 'cpu64' ? ['warp64'] : []),
      depends: [kernel_images, gpusync_trace],
      is_parallel: false,
      timeout: 600,
    )
  endforeach
endforeach

abi = executable(
  'test-abi',
  'abi.c',
  'abi_functions.c',
  'abi_types.c',
  'main.c',
  c_args: mpi.found() ? '-DHAVE_MPI' : [],
  dependencies: [harness, mpi],
)
test('abi', abi, env: devices['cpu32'] + sanitizer_env, suite: 'abi', depends: kernel_images)

wrapped = ['calloc', 'free', 'malloc', 'posix_memalign', 'pthread_create']
leaks = executable(
  'test-leaks',
  'leaks.c',
  'main.c',
  objects: libgpusync.extract_all_objects(recursive: true),
  link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
  dependencies: [harness, libdl],
)
test('leaks', leaks, env: devices['cpu32'] + sanitizer_env, suite: ['soak', 'cpu'], depends: kernel_images, is_parallel: false, timeout: 600)

# The same suites, on images that are linked with the bitcode.
gpu_targets = {}
if have_cuda
  gpu_targets += {'cuda': cuda_targets[-1]}
endif
if have_hip
  gpu_targets += {'hip': hip_targets[0]}
endif
foreach backend, target : gpu_targets
  foreach level : target in bitcode_targets ? bitcode_levels : []
    foreach name : ['barrier', 'barrier_faults', 'coop', 'lsa', 'notifier', 'program', 'signal', 'trace']
      test(
        f'bitcode-@level@-@name@-@backend@',
        test_programs[name],
        env: {'GPUSYNC_BACKEND': backend, 'GPUSYNC_TEST_IMAGES': bitcode_dir / f'@target@-@level@-'},
        suite: ['bitcode', backend],
        depends: bitcode_images,
        is_parallel: false,
        timeout: 600,
      )
    endforeach
  endforeach
endforeach

if have_cuda
  nvrtc = cc.find_library('nvrtc', dirs: cuda_root / 'lib64', required: false)
  if nvrtc.found()
    test('nvrtc', executable('test-nvrtc', 'nvrtc.c', c_args: cuda_include, dependencies: nvrtc), args: include_flag, suite: 'bitcode')
  endif
endif

has_device = executable('has-device', 'has_device.c', c_args: probe_args, dependencies: gpusync_dep)
if with_mpi
  test_mpi = executable('test-mpi', 'mpi.c', dependencies: [harness, gpusync_mpi_dep])
  mpi_devices = executable('mpi-devices', 'mpi_devices.c', dependencies: gpusync_mpi_dep)
endif

if have_hip
  subdir('hip')
endif
if get_option('b_sanitize') == 'none'
  subdir('isa')
endif
subdir('drivers')
