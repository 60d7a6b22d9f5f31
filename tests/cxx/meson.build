# The C++ header, on each device. Sets cxx_test, cxx_images and cxx_dir.
cxx_dir = meson.current_build_dir()
cxx_settings = {
  'cpp_args': meson.get_compiler('cpp').get_supported_arguments('-Wconversion', '-Wshadow', '-Wno-gnu-zero-variadic-macro-arguments'),
  'override_options': ['cpp_std=c++11'],
}
cxx_images = {
  'cpu': shared_module('cxx', 'kernels.cpp', name_prefix: '', name_suffix: 'cpu', include_directories: public_include, kwargs: cxx_settings),
}
foreach backend, command : image_commands
  output = 'cxx.' + backend
  cxx_images += {backend: custom_target(input: 'kernels.cpp', output: output, depfile: output + '.d', command: command)}
endforeach

cxx_test = executable('test-cxx', 'host.cpp', '../main.c', include_directories: '..', dependencies: harness, kwargs: cxx_settings)
foreach device, env : devices
  backend = env['GPUSYNC_BACKEND']
  test(
    'cxx-' + device,
    cxx_test,
    env: env + sanitizer_env + {'GPUSYNC_TEST_IMAGES': cxx_dir + '/'},
    suite: ['cxx', backend] + (device == 'cpu64' ? ['warp64'] : []),
    depends: cxx_images.get(backend, []),
    kwargs: alone,
  )
endforeach
