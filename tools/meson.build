gpusync_trace = executable('gpusync-trace', 'trace.c', dependencies: gpusync_dep, install: true)
