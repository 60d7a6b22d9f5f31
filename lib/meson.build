lib_include = include_directories('.')
version_arg = '-DGPUSYNC_VERSION="@0@"'.format(meson.project_version())
lib_args = [version_arg, builtin_args]

lib_sources = files(
  'base/error.c',
  'base/file.c',
  'base/names.c',
  'base/options.c',
  'base/process.c',
  'base/text.c',
  'backend/cpu.c',
  'backend/cpu_memory.c',
  'backend/cpu_stream.c',
  'backend/image.c',
  'backend/registry.c',
  'backend/symbols.c',
  'trace/file.c',
  'trace/names.c',
  'trace/note.c',
  'trace/read.c',
  'trace/record.c',
  'report/collect.c',
  'report/files.c',
  'report/json.c',
  'report/kinds.c',
  'report/list.c',
  'report/locks.c',
  'report/merge.c',
  'report/order.c',
  'report/phrases.c',
  'report/queues.c',
  'report/ranks.c',
  'report/report.c',
  'report/runs.c',
  'report/screen.c',
  'report/watches.c',
  'context/builtin.c',
  'context/capacity.c',
  'context/context.c',
  'context/create.c',
  'context/host_record.c',
  'context/host_wait.c',
  'context/import.c',
  'context/launch.c',
  'context/memory.c',
  'context/program.c',
  'context/proxy.c',
  'context/report.c',
  'context/settings.c',
  'context/tracing.c',
  'context/watchdog.c',
  'ranks/collective.c',
  'ranks/courier.c',
  'ranks/domain.c',
  'ranks/domain_local.c',
  'ranks/window.c',
  'ranks/window_bind.c',
  'ranks/window_segments.c',
  'primitives/grid.c',
  'primitives/lock.c',
  'primitives/lsa.c',
  'primitives/notifier.c',
  'primitives/object.c',
  'primitives/signal.c',
  'primitives/watch.c',
)
if have_cuda
  lib_sources += files(
    'backend/cuda.c',
    'backend/cuda_driver.c',
    'backend/cuda_launch.c',
    'backend/cuda_memory.c',
    'backend/cuda_module.c',
    'backend/cuda_segments.c',
  )
  lib_args += ['-DGPUSYNC_HAVE_CUDA', cuda_include]
endif
if have_hip
  lib_sources += files('backend/hip.c', 'backend/hip_memory.c', 'backend/hip_runtime.c', 'backend/hip_segments.c')
  lib_args += ['-DGPUSYNC_HAVE_HIP', hip_include]
endif

# The fibers of one worker share its scheduler, which ThreadSanitizer would take for races.
executor = static_library(
  'executor',
  'backend/cpu_executor.c',
  'backend/cpu_scheduler.c',
  'backend/cpu_threads.c',
  'backend/fiber.c',
  c_args: cc.get_supported_arguments('-fno-sanitize=thread'),
  include_directories: [public_include, lib_include],
  gnu_symbol_visibility: 'hidden',
)

# A wheel cannot hold the symbolic links that come with a version.
library_settings = {'gnu_symbol_visibility': 'hidden', 'install': true}
library_settings += is_wheel ? {'install_dir': lib_dir} : {'version': meson.project_version()}
libgpusync = library(
  'gpusync',
  lib_sources,
  builtin_images,
  objects: executor.extract_all_objects(recursive: false),
  c_args: lib_args,
  include_directories: public_include,
  dependencies: [threads, libdl],
  link_args: '-Wl,--version-script=' + meson.current_source_dir() / 'gpusync.map',
  link_depends: 'gpusync.map',
  kwargs: library_settings,
)
gpusync_dep = declare_dependency(link_with: libgpusync, include_directories: public_include, dependencies: threads)
meson.override_dependency('gpusync', gpusync_dep)

if mpi.found()
  subdir('mpi')
endif
