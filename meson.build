project(
  'libgpusync',
  'c',
  version: '1.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: [
    'buildtype=debugoptimized',
    'c_std=c11',
    'default_library=both',
    'pkgconfig.relocatable=true',
    'warning_level=3',
  ],
)

cc = meson.get_compiler('c')
fs = import('fs')
top_level = not meson.is_subproject()

strict_warnings = [
  '-Wcast-align',
  '-Wconversion',
  '-Wmissing-prototypes',
  '-Wshadow',
  '-Wstrict-prototypes',
  '-Wvla',
  '-Wwrite-strings',
]
add_project_arguments('-D_GNU_SOURCE', cc.get_supported_arguments(strict_warnings), language: 'c')

public_include = include_directories('include')
include_flag = '-I' + meson.current_source_dir() / 'include'
is_wheel = get_option('python')
if is_wheel
  python = import('python').find_installation()
  package_dir = python.get_install_dir(pure: false) / 'gpusync'
endif
bin_dir = is_wheel ? package_dir / 'bin' : get_option('bindir')
lib_dir = is_wheel ? package_dir / 'lib' : get_option('libdir')
install_rpath = '$ORIGIN/..' / (is_wheel ? 'lib' : get_option('libdir'))
threads = dependency('threads')
libdl = cc.find_library('dl', required: false)
libm = cc.find_library('m', required: false)

# It alone knows each compiler's flags for a target, and how to find the local GPUs.
gpusync_cc = find_program('tools/gpusync-cc')
# By GPU back end, which is also an image's suffix: the command that makes a C kernel an image.
image_commands = {}
image_targets = []
image_arguments = [include_flag, '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@', '@INPUT@']

subdir('meson/cuda')
subdir('meson/hip')
subdir('meson/clang')
subdir('meson/mpi')
subdir('meson/tables')

subdir('kernels/builtin')
subdir('lib')
subdir('tools')
subdir('kernels/bitcode')
subdir(is_wheel ? 'python' : 'meson/package')
if top_level
  bench_programs = []
  if get_option('benchmark')
    subdir('bench')
  endif
  if get_option('examples')
    subdir('examples')
  endif
  check = dependency('check', required: get_option('tests'))
  if check.found()
    subdir('kernels')
    subdir('tests')
  endif
endif

summary(
  {
    'CPU': true,
    'CUDA': 'cuda' in image_commands ? ' '.join(cuda_targets) : have_cuda,
    'HIP': 'hip' in image_commands ? ' '.join(hip_targets) : have_hip,
    'Bitcode': bitcode_targets.length() > 0 ? ' '.join(bitcode_targets) : false,
    'MPI': mpi.found(),
  },
  bool_yn: true,
)
