# What only CUDA has, from a program that uses its runtime. The kernels are also an image.
check_flags = run_command('pkg-config', '--cflags', check.get_variable('pcfiledir') / 'check.pc', check: true)
runtime_flags = [
  '-O2',
  '-arch=' + gpu_targets['cuda'],
  get_option('werror') ? ['-Werror', 'all-warnings'] : [],
  '-I' + meson.project_source_root() / 'kernels',
  '-I' + meson.project_source_root() / 'lib',
  '-I' + meson.project_source_root() / 'tests',
  '-I' + meson.project_source_root() / 'tools',
  '-Xcompiler=' + check_flags.stdout().strip(),
]
runtime_object = custom_target(input: 'runtime.cu', output: 'runtime.o', depfile: 'runtime.d', command: [nvcc, '-c', runtime_flags, image_arguments])
runtime_image = custom_target(input: 'kernels.cuh', output: 'runtime.cuda', depfile: 'image.d', command: image_commands['cuda'])
cudart = cc.find_library('cudart_static', dirs: cuda_root / 'lib64', required: false)
if cudart.found()
  test(
    'runtime-cuda',
    executable('test-runtime', runtime_object, '../main.c', include_directories: '..', dependencies: [harness, cudart, libdl], link_language: 'cpp'),
    env: devices['cuda'] + {'GPUSYNC_TEST_IMAGES': meson.current_build_dir() + '/'},
    suite: ['stream', 'cuda'],
    depends: runtime_image,
    kwargs: alone,
  )
endif
