# The stand-in for the HIP runtime, and the HIP back end's tests on it.
hip_standin = shared_library(
  'amdhip64',
  'interpreter/access.c',
  'interpreter/code_object.c',
  'interpreter/compare.c',
  'interpreter/control.c',
  'interpreter/decode.c',
  'interpreter/disassemble.c',
  'interpreter/lanes.c',
  'interpreter/launch.c',
  'interpreter/metadata.c',
  'interpreter/operands.c',
  'interpreter/region.c',
  'interpreter/scalar.c',
  'interpreter/scheduler.c',
  'interpreter/target.c',
  'interpreter/vector.c',
  'interpreter/wave.c',
  'runtime/call.c',
  'runtime/devices.c',
  'runtime/ipc.c',
  'runtime/memory.c',
  'runtime/modules.c',
  'runtime/segments.c',
  'runtime/single_source.c',
  'runtime/streams.c',
  # Lanes are vectors here too, and no product may be fused with a sum.
  c_args: [hip_include, cc.get_supported_arguments('-march=native', '-ffp-contract=off', '-fno-semantic-interposition')],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'runtime/exports.map',
  include_directories: [public_include, lib_include],
  dependencies: [libdl, libm, threads],
  override_options: ['optimization=3', 'warning_level=2'],
)

fewest_standin = shared_library(
  'amdhip64-fewest',
  objects: hip_standin.extract_all_objects(recursive: false),
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'runtime/fewest.map',
  dependencies: [libdl, libm, threads],
)

can_interpret = cc.find_library('LLVM-22', required: false).found()

query = run_command(gpusync_cc, '--print', 'hipcc', '--target', 'gfx90a', env: hip_env, check: true)
standin_image = custom_target(
  input: 'kernels.c',
  output: 'standin.hip',
  depfile: 'standin.d',
  command: [query.stdout().strip().split('\n'), image_arguments],
)

foreach name : ['calls', 'dispatch', 'checks', 'fewest_calls', 'memory', 'sharing']
  program = executable(
    'test-hip-' + name,
    name + '.c',
    '../main.c',
    c_args: [hip_include, '-DCAN_INTERPRET=@0@'.format(can_interpret.to_int()), '-DBUILTIN_TARGETS="@0@"'.format(' '.join(image_targets))],
    include_directories: '..',
    link_with: name == 'fewest_calls' ? fewest_standin : hip_standin,
    dependencies: harness,
  )
  env = devices['cpu32'] + sanitizer_env + {'GPUSYNC_TEST_IMAGES': meson.current_build_dir() + '/'}
  test('hip-' + name, program, env: env, suite: 'hip-host', depends: standin_image, timeout: 300)
endforeach
test('hip-no-device', executable('test-hip-no-device', 'no_device.c', dependencies: gpusync_dep), suite: 'hip-host')
static_library('hip-constants', 'constants.c', c_args: hip_include, include_directories: [public_include, lib_include])
