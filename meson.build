project(
  'libgpusync',
  'c',
  version: '1.0.0',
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
install_rpath = '$ORIGIN/..' / get_option('libdir')
threads = dependency('threads')
libdl = cc.find_library('dl', required: false)
libm = cc.find_library('m', required: false)

subdir('meson/cuda')
subdir('meson/hip')
subdir('meson/clang')
subdir('meson/mpi')

# How a C kernel becomes an image for each GPU back end, by the image's suffix.
image_commands = {}
if have_cuda
  image_commands += {'cuda': [nvcc_command, '-x', 'cu', '-fatbin', '@INPUT@']}
endif
if have_hip
  image_commands += {'hip': [hipcc_command, '-x', 'hip', '--genco', '@INPUT@']}
endif

subdir('lib')
subdir('tools')
subdir('kernels/bitcode')
subdir('meson/package')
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
    'CUDA': have_cuda ? ' '.join(cuda_targets) : false,
    'HIP': have_hip ? ' '.join(hip_targets) : false,
    'Bitcode': have_bitcode ? ' '.join(bitcode_targets) : false,
    'MPI': mpi.found(),
  },
  bool_yn: true,
)
