# By image: its source and its flags.
bench_sources = {}
foreach name, source : {'kernels': 'kernels.c', 'programs': 'programs/kernels.c'}
  bench_sources += {name: [source, []], name + '_twin': [source, ['-DNOTES_TIMES']]}
endforeach

bench_images = []
foreach name, row : bench_sources
  bench_images += shared_module(name, row[0], c_args: row[1], name_prefix: '', name_suffix: 'cpu', include_directories: public_include)
endforeach
bench_args = ['-DIMAGE_DIR="@0@"'.format(meson.current_build_dir())]

image_flags = {'cuda': ['-std=c++17', '--expt-relaxed-constexpr'], 'hip': []}
foreach suffix, command : image_commands
  bench_args += '-DWITH_' + suffix.to_upper()
  peers = suffix == 'hip' ? 'peers.hip' : 'peers.cu'
  gpu_sources = {'checked': ['kernels.c', ['-DGPUSYNC_CHECKED']], 'peers': [peers, []], 'peers_twin': [peers, ['-DNOTES_TIMES']]}
  foreach name, row : bench_sources + gpu_sources
    output = name + '.' + suffix
    bench_images += custom_target(
      'bench-' + output,
      input: row[0],
      output: output,
      depfile: output + '.d',
      command: [command, image_flags[suffix], row[1]],
    )
  endforeach
endforeach

# The compiler does not list embedded files as dependencies, so images.c includes this instead.
images_built = custom_target(output: 'images_built.h', input: bench_images, command: ['touch', '@OUTPUT@'])
bench_settings = {
  'link_with': static_library('bench', 'device.c', 'images.c', images_built, c_args: bench_args, dependencies: gpusync_dep),
  'include_directories': lib_include,
  'install_rpath': install_rpath,
  'install': true,
}
gpusync_bench = executable('gpusync-bench', 'cases.c', 'main.c', 'programs/host.c', 'trials.c', dependencies: [gpusync_dep, vendor_graph], kwargs: bench_settings)
bench_programs += gpusync_bench
benchmark('gpusync-bench', gpusync_bench, timeout: 300, verbose: true)

if with_mpi
  bench_mpi = executable('gpusync-bench-mpi', 'world.c', dependencies: gpusync_mpi_dep, kwargs: bench_settings)
  bench_programs += bench_mpi
  cores = run_command('nproc', check: true).stdout().to_int()
  foreach ranks : [2, 4, 8, 16]
    # A rank needs a core for its kernel, and one for its proxy.
    if ranks == 2 or 2 * ranks <= cores
      benchmark(f'world-@ranks@', mpirun, args: ['-n', f'@ranks@', bench_mpi], env: mpi_env, timeout: 600, verbose: true)
    endif
  endforeach
endif
