project(
  'libgpusync',
  'c',
  version: '1.0.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: ['c_std=c11', 'warning_level=3', 'buildtype=debugoptimized', 'default_library=both'],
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
threads = dependency('threads')
libdl = cc.find_library('dl', required: false)
libm = cc.find_library('m', required: false)

subdir('meson/cuda')
subdir('meson/hip')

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
if get_option('benchmark')
  subdir('bench')
endif
if top_level
  check = dependency('check', required: get_option('tests'))
  if check.found()
    subdir('kernels')
    subdir('tests')
  endif
  if get_option('examples')
    subdir('examples')
  endif
endif

summary(
  {
    'CPU': true,
    'CUDA': have_cuda ? ' '.join(cuda_targets) : false,
    'HIP': have_hip ? ' '.join(hip_targets) : false,
  },
  section: 'Back ends',
  bool_yn: true,
)
