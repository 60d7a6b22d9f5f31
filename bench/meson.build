bench_images = [
  shared_module('kernels', 'kernels.c', name_prefix: '', name_suffix: 'cpu', include_directories: public_include),
]
bench_args = ['-DIMAGE_DIR="@0@"'.format(meson.current_build_dir())]

image_flags = {'cuda': ['-std=c++17', '--expt-relaxed-constexpr'], 'hip': []}
foreach suffix, command : image_commands
  bench_args += '-DWITH_' + suffix.to_upper()
  foreach source : ['kernels.c', suffix == 'hip' ? 'peers.hip' : 'peers.cu']
    output = fs.stem(source) + '.' + suffix
    bench_images += custom_target(
      'bench-' + output,
      input: source,
      output: output,
      depfile: output + '.d',
      command: [command, image_flags[suffix]],
    )
  endforeach
endforeach

# The compiler does not list embedded files as dependencies, so device.c includes this instead.
images_built = custom_target(output: 'images_built.h', input: bench_images, command: ['touch', '@OUTPUT@'])

gpusync_bench = executable(
  'gpusync-bench',
  'device.c',
  'main.c',
  'trials.c',
  images_built,
  c_args: bench_args,
  include_directories: lib_include,
  dependencies: [gpusync_dep, vendor_graph],
  install: true,
)
benchmark('gpusync-bench', gpusync_bench, timeout: 300, verbose: true)
