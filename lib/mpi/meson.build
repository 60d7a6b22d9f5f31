libgpusync_mpi = library(
  'gpusync-mpi',
  'channel.c',
  'job.c',
  'lines.c',
  'placement.c',
  'relay.c',
  'world.c',
  c_args: version_arg,
  include_directories: lib_include,
  dependencies: [gpusync_dep, mpi],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'gpusync-mpi.map',
  link_depends: 'gpusync-mpi.map',
  kwargs: library_settings,
)
gpusync_mpi_dep = declare_dependency(link_with: libgpusync_mpi, dependencies: [gpusync_dep, mpi])
meson.override_dependency('gpusync-mpi', gpusync_mpi_dep)
