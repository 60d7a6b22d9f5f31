# The tests that are scripts.
driver_env = mpi_env + sanitizer_env + {
  'SOURCE': meson.project_source_root(),
  'BUILD': meson.project_build_root(),
  'PREFIX': get_option('prefix'),
  'LIBDIR': get_option('libdir'),
  'HAS_DEVICE': has_device.full_path(),
  'CC': cc.cmd_array()[-1],
  'CXX': 'c++',
  'NVCC': 'cuda' in gpu_targets ? nvcc.full_path() : '',
  'HIPCC': 'hip' in gpu_targets ? hipcc.full_path() : '',
  'BITCODE_TARGETS': ' '.join(bitcode_targets),
  'PREBUILT': prebuilt,
  'MPIRUN': with_mpi ? mpirun.full_path() : '',
  'MPICC': 'mpicc' + mpi_suffix,
  'WITH_MPI': mpi.found() ? 'yes' : '',
}
driver = {'env': driver_env, 'timeout': 600}
alone += {'depends': [has_device, gpusync_trace, all_images, bitcode_images]}

if with_mpi
  mpi_driver = find_program('mpi.sh')
  # By back end: each rank's node.
  layouts = {'cpu': ['0', '00', '01', '0000', '0011', '0001', '5727'], 'cuda': ['00', '01'], 'hip': ['00', '01']}
  foreach backend, all_nodes : layouts
    foreach nodes : all_nodes
      env = driver_env + {'GPUSYNC_BACKEND': backend}
      test(f'mpi-@nodes@-@backend@', mpi_driver, args: ['suite', test_mpi, nodes], env: env, suite: ['mpi', backend], kwargs: alone)
    endforeach
  endforeach
  foreach backend, target : gpu_targets
    foreach level : target in bitcode_targets ? bitcode_levels : []
      env = driver_env + {'GPUSYNC_BACKEND': backend, 'GPUSYNC_TEST_IMAGES': bitcode_dir / f'@target@-@level@-'}
      test(f'bitcode-@level@-mpi-@backend@', mpi_driver, args: ['suite', test_mpi, '01'], env: env, suite: ['bitcode', backend], kwargs: alone)
    endforeach
  endforeach
  test('mpi-calls', mpi_driver, args: ['calls', mpi_calls], env: driver_env, suite: 'mpi', kwargs: alone)
  test('mpi-failure', mpi_driver, args: ['failure', test_mpi], env: driver_env, suite: 'mpi', kwargs: alone)
  if have_hip and get_option('b_sanitize') == 'none'
    test('mpi-devices', mpi_driver, args: ['devices', mpi_devices, hip_standin], env: driver_env, suite: 'mpi', kwargs: alone)
  endif
  test('mpi-threads', mpi_driver, args: ['threads', mpi_devices], env: driver_env, suite: 'mpi', kwargs: alone)
endif

# The others build with compilers of their own, or link programs that have no sanitizer.
if get_option('b_sanitize') != 'none'
  subdir_done()
endif

if bitcode_compilers.keys().length() > 0
  clang_paths = []
  foreach clang : clangs
    clang_paths += clang.full_path()
  endforeach
  built_by = []
  foreach target, clang : bitcode_compilers
    built_by += f'@target@=@clang@'
  endforeach
  test('bitcode', find_program('bitcode.py'), args: [bitcode_dir, ','.join(bitcode_kernels['O2']), ','.join(clang_paths), built_by], depends: bitcode_images, suite: 'bitcode', kwargs: driver)
  if have_hip and 'gfx90a' in bitcode_targets
    test('hip-link', find_program('hip_link.sh'), args: [clang_paths[0], bitcode_files['gfx90a'], hip_include], suite: 'bitcode', kwargs: driver)
  endif
endif

if 'cuda' in gpu_targets
  memcheck = find_program('compute-sanitizer', dirs: cuda_root / 'bin', required: false)
  if memcheck.found()
    args = [memcheck.full_path(), test_programs['barrier_faults'], test_programs['coop']]
    env = driver_env + {'GPUSYNC_BACKEND': 'cuda'}
    test('memcheck-cuda', find_program('memcheck.sh'), args: args, env: env, suite: ['barrier', 'cuda', 'slow'], kwargs: alone)
  endif
endif

test('headers', find_program('headers.sh'), suite: 'abi', kwargs: driver)
test('layers', find_program('python3'), args: [meson.project_source_root() / 'tests/layers.py', meson.project_source_root()], suite: 'abi')
test('docs', find_program('docs.sh'), suite: 'package', kwargs: driver)

python_driver = find_program('python.sh')
wheel_bitcode = []
foreach target : ['gfx942', 'sm_90'] + gpu_targets.keys()
  target = gpu_targets.get(target, target)
  wheel_bitcode += target in bitcode_compilers and target not in wheel_bitcode ? [target] : []
endforeach
wheel_options = [wheel_bitcode.length() > 0 ? 'bitcode_targets = @0@'.format(wheel_bitcode) : 'bitcode = \'disabled\'']
lean_options = ['bitcode = \'disabled\'']
foreach backend, vendor : {'cuda': 'nvidia', 'hip': 'amd'}
  lean_options += f'@backend@ = \'disabled\''
  wheel_options += backend in gpu_targets ? '@0@_targets = @1@'.format(vendor, [gpu_targets[backend]]) : lean_options[-1]
endforeach
wheel_options += ['[built-in options]', 'werror = @0@'.format(get_option('werror'))]
interprets = 'hip' in gpu_targets and can_interpret and gpu_targets['hip'] == 'gfx90a'
foreach backend : ['cpu'] + gpu_targets.keys()
  env = driver_env + {'GPUSYNC_BACKEND': backend, 'WHEEL_BITCODE': ','.join(wheel_bitcode)}
  env += interprets ? {'HIP_STANDIN': hip_standin.full_path()} : {}
  settings = alone + {'depends': [has_device, interprets ? hip_standin : []]}
  test(f'python-@backend@', python_driver, args: ['wheel', wheel_options], env: env, suite: ['python', backend, 'slow'], kwargs: settings)
endforeach
test('python-git', python_driver, args: ['git', lean_options], suite: ['python', 'slow'], kwargs: driver)

# The rest install the build, with both kinds of library.
if get_option('default_library') != 'both'
  subdir_done()
endif
libraries = mpi.found() ? [libgpusync, libgpusync_mpi] : [libgpusync]
installed = [gpusync_trace, bitcode_images, bench_programs]
foreach library : libraries
  installed += [library.get_shared_lib(), library.get_static_lib()]
endforeach
test('symbols', find_program('symbols.sh'), args: libraries, suite: 'abi', kwargs: driver)

if have_clang
  fuzz = find_program('fuzz.sh')
  test('fuzz-image', fuzz, args: [clangs[0].full_path(), 'image', program_images], suite: ['program', 'slow'], depends: installed, kwargs: driver)
  test('fuzz-trace', fuzz, args: [clangs[0].full_path(), 'trace', files('../fixtures/format-1.trace', '../fixtures/format-2.trace')], suite: ['trace', 'slow'], depends: installed, kwargs: driver)
endif

package = find_program('package.sh')
foreach way : ['pkg-config', 'cmake', 'subproject', 'dist']
  test(way, package, args: way, depends: installed, suite: 'package', kwargs: driver)
endforeach
test('gpusync-cc', find_program('cc.sh'), depends: installed, suite: 'package', kwargs: driver)

example = find_program('example.sh')
released = find_program('released.sh')
mixed = executable('test-mixed', '../mixed.c', '../main.c', dependencies: harness)
example_settings = alone + {'depends': [alone['depends'], installed]}
foreach backend : ['cpu', 'cuda', 'hip']
  cases = {}
  foreach name : portable_examples + (with_mpi ? ['mpi'] : [])
    cases += {name: ''}
  endforeach
  env = driver_env + {'GPUSYNC_BACKEND': backend}
  if backend in gpu_targets
    target = gpu_targets[backend]
    cases += {backend: target, 'runtime': target} + (backend == 'cuda' ? {'solver': target, 'spin': target} : {})
    cases += target in bitcode_targets ? {'bitcode': target} : {}
    test(f'build-tree-@backend@', package, args: ['build-tree', backend, target], env: env, suite: 'package', kwargs: example_settings)
  endif
  if backend == 'cpu' or backend in gpu_targets
    test(f'release-1.0-@backend@', released, args: ['92757ad', mixed, gpu_targets.get(backend, '')], env: env, suite: ['abi', backend, 'slow'], kwargs: example_settings)
  endif
  foreach name, target : cases
    test(f'example-@name@-@backend@', example, args: [name, target], env: env, suite: ['examples', backend], kwargs: example_settings)
  endforeach
endforeach
