# Headers, pkg-config files and the CMake package.
install_subdir(
  meson.project_source_root() / 'include/gpusync',
  install_dir: get_option('includedir'),
  exclude_files: mpi.found() ? [] : ['mpi.h'],
)

pkgconfig = import('pkgconfig')
pkgconfig.generate(
  libgpusync,
  name: 'gpusync',
  description: 'GPU synchronization primitives that name who is missing',
  variables: {'bitcodedir': '${prefix}' / bitcode_install_dir},
  uninstalled_variables: {'bitcodedir': bitcode_dir},
)
if mpi.found()
  pkgconfig.generate(
    name: 'gpusync-mpi',
    description: 'libgpusync under MPI; compile with mpicc',
    libraries: '-lgpusync-mpi',
    requires: 'gpusync',
  )
endif

# Meson picks lib64 on a Debian without dpkg-dev, but CMake does not look there on Debian.
unsearched = get_option('libdir') == 'lib64' and fs.exists('/etc/debian_version')
cmake_dir = (unsearched ? 'lib' : get_option('libdir')) / 'cmake/gpusync'
to_prefix = []
foreach part : cmake_dir.split('/')
  to_prefix += '..'
endforeach
foreach name : ['gpusyncConfig.cmake', 'gpusyncConfigVersion.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    format: 'cmake@',
    configuration: {
      'TO_PREFIX': '/'.join(to_prefix),
      'LIBDIR': get_option('libdir'),
      'INCLUDEDIR': get_option('includedir'),
      'VERSION': meson.project_version(),
    },
    install_dir: cmake_dir,
  )
endforeach
