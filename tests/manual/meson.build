# The code of the README and the manual, on each device.
manual_dir = meson.current_build_dir()
manual_blocks = custom_target(
  output: 'manual_blocks.h',
  depfile: 'manual_blocks.d',
  command: [find_program('blocks.py'), 'join', '@OUTPUT@', '@DEPFILE@'],
)

manual_images = {
  'cpu': shared_module('manual', 'kernels.c', manual_blocks, name_prefix: '', name_suffix: 'cpu', include_directories: public_include),
}
foreach backend, command : image_commands
  manual_images += {
    backend: custom_target(
      input: 'kernels.c',
      output: 'manual.' + backend,
      depfile: f'manual.@backend@.d',
      command: [command, '-I@OUTDIR@'],
      depends: manual_blocks,
    ),
  }
endforeach

manual = executable('test-manual', 'host.c', '../main.c', manual_blocks, include_directories: '..', dependencies: harness)
foreach device, env : devices
  backend = env['GPUSYNC_BACKEND']
  test(
    'docs-' + (device == 'cpu32' ? 'cpu' : device),
    manual,
    env: env + sanitizer_env + {'GPUSYNC_TEST_IMAGES': manual_dir + '/'},
    suite: ['package', backend] + (device == 'cpu64' ? ['warp64'] : []),
    depends: manual_images.get(backend, []),
    kwargs: alone,
  )
endforeach
