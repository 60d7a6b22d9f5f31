# The suite "amd": the other suites' tests, on AMD machine code in the interpreter.
runs_all = get_option('amd_suite') == 'all'
if runs_all and not can_interpret
  error('amd_suite=all needs LLVM 22')
elif not can_interpret
  subdir_done()
endif
subdir('builds')

# Each compiler's code meets another runtime. Only ROCm 6 has a host link with no atomics.
runtimes = {
  'hipcc': {'STANDIN_ROCM': '5'},
  'clang-19': {'STANDIN_ROCM': '6', 'STANDIN_HOST_ATOMICS': '0'},
  'clang-22': {'STANDIN_ROCM': '7'},
}
# A large grid's reductions need a larger device. The largest are slow, so few builds get room for them.
roomy_builds = ['gfx90a-hipcc-inline', 'gfx942-clang-22-inline', 'gfx1201-clang-22-inline']

# The rows that object here pass in that build without the fault. They come first, since one waits
# out deadlines.
if 'gfx1201-clang-22-inline' in amd_builds
  env = driver_env + {'GPUSYNC_BACKEND': 'hip', 'CLANG': 'clang-22', 'STANDIN_TARGET': 'gfx1201'}
  foreach fault, name : {'barrier': 'coop', 'shuffle': 'coop', 'shape': 'program'}
    test(f'amd-planted-@fault@', find_program('planted.sh'), args: [fault, name, test_programs[name], hip_standin], env: env, suite: 'amd', timeout: 600)
  endforeach
endif

foreach build, made : amd_builds
  env = driver_env + runtimes[made['compiler']] + {'GPUSYNC_BACKEND': 'hip', 'LD_PRELOAD': hip_standin.full_path(), 'STANDIN_TARGET': made['target']}
  env += made['prefix'] != '' ? {'GPUSYNC_TEST_IMAGES': made['prefix']} : {}
  needed = [hip_standin, has_device, gpusync_trace]
  settings = {'suite': 'amd', 'timeout': 1200}
  is_hipcc = made['compiler'] == 'hipcc'
  room = build in roomy_builds ? '150' : '66'
  units = {'barrier': room, 'reduce': room, 'ring': room}

  foreach name : made['rows']
    images = []
    foreach kernel : test_table[name]['kernels']
      images += made['images'][kernel]
    endforeach
    test(f'amd-@build@-@name@', test_programs[name], env: env + {'STANDIN_UNITS': units.get(name, '48')}, depends: [needed, images], kwargs: settings)
  endforeach
  if not (is_hipcc or runs_all)
    continue
  endif

  if 'manual' in made['images']
    prefix = is_hipcc ? manual_dir + '/' : made['prefix']
    test(f'amd-@build@-docs', manual, env: env + {'GPUSYNC_TEST_IMAGES': prefix}, depends: [needed, made['images']['manual']], kwargs: settings)
  endif
  if is_hipcc and have_cxx
    test(f'amd-@build@-cxx', cxx_test, env: env + {'GPUSYNC_TEST_IMAGES': cxx_dir + '/'}, depends: [needed, cxx_images['hip']], kwargs: settings)
  endif
  foreach nodes : with_mpi ? ['00', '01'] : []
    test(f'amd-@build@-mpi-@nodes@', mpi_driver, args: ['suite', test_mpi, nodes], env: env, depends: [needed, made['images']['lsa']], kwargs: settings)
  endforeach

  # Examples build their own kernels, against an installed library. Some fill the device.
  examples = portable_examples + (with_mpi ? ['mpi'] : []) + (is_hipcc ? ['hip', 'runtime'] : [])
  examples = made['linking'] == 'bitcode' ? ['bitcode'] : examples
  env += {'STANDIN_UNITS': '4'} + (is_hipcc ? {} : {'INTERPRETED_CLANG': made['compiler']})
  foreach name : get_option('default_library') == 'both' ? examples : []
    test(f'amd-@build@-example-@name@', example, args: [name, made['target']], env: env, depends: [needed, installed], kwargs: settings)
  endforeach
  if is_hipcc and runs_all and get_option('default_library') == 'both'
    test(f'amd-@build@-release-1.0', released, args: ['92757ad', mixed, made['target']], env: env + {'STANDIN_UNITS': '48'}, depends: [needed, installed, made['images']['barrier']], kwargs: settings)
  endif
endforeach
