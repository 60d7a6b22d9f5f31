gpusync_trace = executable('gpusync-trace', 'trace.c', dependencies: gpusync_dep, install_rpath: install_rpath, install: true, install_dir: bin_dir)

gpusync_cc = find_program('gpusync-cc')
install_data('gpusync-cc', install_dir: bin_dir, install_mode: 'rwxr-xr-x')

vendor_graph = declare_dependency(
  link_with: static_library('vendor_graph', 'vendor_graph.c', include_directories: [public_include, lib_include]),
  include_directories: '.',
  dependencies: libdl,
)
