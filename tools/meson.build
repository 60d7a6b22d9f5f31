gpusync_trace = executable('gpusync-trace', 'trace.c', dependencies: gpusync_dep, install: true)

vendor_graph = declare_dependency(
  link_with: static_library('vendor_graph', 'vendor_graph.c', include_directories: public_include),
  include_directories: '.',
  dependencies: libdl,
)
