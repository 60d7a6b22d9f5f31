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
  link_with: static_library('harness', 'allocators.c', 'graph.c', 'harness.c', 'mistaken.c', 'ranks.c', 'reference.c', 'runner.c', 'scenarios.c', dependencies: harness),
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

# By GPU back end that has images: the target for the tests that take only one.
gpu_targets = {}
if 'cuda' in image_commands
  gpu_targets += {'cuda': cuda_targets[-1]}
endif
if 'hip' in image_commands
  gpu_targets += {'hip': hip_targets[0]}
endif

# Each uses the whole device, be it a GPU or the CPU, and some wait out short deadlines.
alone = {'is_parallel': false, 'timeout': 600}

test_programs = {}
foreach name, row : test_table
  program = executable('test-' + name, name + '.c', 'main.c', dependencies: harness)
  test_programs += {name: program}
  foreach device : row.get('devices', devices.keys())
    backend = devices[device]['GPUSYNC_BACKEND']
    images = []
    foreach kernel : backend in kernel_images ? row['kernels'] : []
      images += kernel_images[backend][kernel]
    endforeach
    test(
      f'@name@-@device@',
      program,
      env: devices[device] + sanitizer_env,
      suite: [row['suite'], backend] + (device == 'cpu64' ? ['warp64'] : []),
      depends: [images, gpusync_trace],
      kwargs: alone,
    )
  endforeach
  foreach backend, target : 'bitcode' in row ? gpu_targets : {}
    foreach level : target in bitcode_targets ? row['bitcode'] : []
      test(
        f'bitcode-@level@-@name@-@backend@',
        program,
        env: {'GPUSYNC_BACKEND': backend, 'GPUSYNC_TEST_IMAGES': bitcode_dir / f'@target@-@level@-'},
        suite: ['bitcode', backend],
        depends: [bitcode_images, gpusync_trace],
        kwargs: alone,
      )
    endforeach
  endforeach
endforeach

all_images = []
program_images = []
foreach backend, images : kernel_images
  program_images += images['program']
  foreach name, image : images
    all_images += image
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
test('abi', abi, env: devices['cpu32'] + sanitizer_env, suite: 'abi', depends: kernel_images['cpu']['program'])

wrapped = ['calloc', 'free', 'malloc', 'posix_memalign', 'pthread_create']
leaks = executable(
  'test-leaks',
  'leaks.c',
  'main.c',
  objects: libgpusync.extract_all_objects(recursive: true),
  link_args: '-Wl,--wrap=' + ',--wrap='.join(wrapped),
  dependencies: [harness, libdl],
)
test('leaks', leaks, env: devices['cpu32'] + sanitizer_env, suite: ['soak', 'cpu'], depends: kernel_images['cpu']['barrier'], kwargs: alone)

if have_cuda
  nvrtc = cc.find_library('nvrtc', dirs: cuda_root / 'lib64', required: false)
  if nvrtc.found()
    test('nvrtc', executable('test-nvrtc', 'nvrtc.c', c_args: cuda_include, dependencies: nvrtc), args: include_flag, suite: 'bitcode')
  endif
endif

has_device = executable('has-device', 'has_device.c', c_args: probe_args, dependencies: gpusync_dep)
if with_mpi
  test_mpi = executable('test-mpi', 'mpi.c', dependencies: [harness, gpusync_mpi_dep])
  mpi_calls = executable('test-mpi-calls', 'mpi_calls.c', dependencies: [harness, gpusync_mpi_dep], export_dynamic: true)
  mpi_devices = executable('mpi-devices', 'mpi_devices.c', dependencies: gpusync_mpi_dep)
endif

if have_hip
  subdir('hip')
endif
if get_option('b_sanitize') == 'none'
  subdir('isa')
endif
subdir('manual')
have_cxx = add_languages('cpp', native: false, required: false)
if have_cxx
  subdir('cxx')
endif
if have_cxx and 'cuda' in gpu_targets and get_option('b_sanitize') == 'none'
  subdir('cuda')
endif
subdir('drivers')
if 'hip' in image_commands and get_option('amd_suite') != 'none' and get_option('b_sanitize') == 'none'
  subdir('amd')
endif
