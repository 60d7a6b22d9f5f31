# Finds CUDA. Sets have_cuda and, if that is true, nvcc, cuda_targets and cuda_include.
# Adds to image_commands and image_targets, and then sets oldest_ptx.

cuda_home = run_command('sh', '-c', 'printf %s "${CUDA_HOME:-$CUDA_PATH}"', check: true).stdout()
nvcc = find_program(
  cuda_home != '' ? [cuda_home / 'bin/nvcc'] : [],
  'nvcc',
  '/usr/local/cuda/bin/nvcc',
  required: get_option('cuda'),
)
have_cuda = nvcc.found()
if not have_cuda
  subdir_done()
endif

cuda_root = fs.parent(fs.parent(run_command('readlink', '-f', nvcc, check: true).stdout().strip()))
cuda_include = fs.is_file(cuda_root / 'include/cuda.h') and cuda_root != '/usr' ? ['-isystem', cuda_root / 'include'] : []
have_cuda = cc.has_header('cuda.h', args: cuda_include, required: get_option('cuda'))
if not have_cuda
  subdir_done()
endif

cuda_targets = get_option('nvidia_targets')
if cuda_targets.length() == 0
  foreach target : run_command(gpusync_cc, '--print', 'targets', check: true).stdout().split()
    cuda_targets += target.startswith('sm_') ? [target] : []
  endforeach
endif
if cuda_targets.length() == 0
  cuda_targets = ['sm_80', 'sm_90']
  # A container can have the device without the tool that names it.
  if not get_option('absent_gpus') and not fs.exists('/dev/nvidiactl')
    subdir_done()
  endif
endif
image_targets += cuda_targets

query = [gpusync_cc, '--print', 'nvcc']
foreach target : cuda_targets
  query += ['--target', target]
endforeach
command = run_command(query, env: {'NVCC': nvcc.full_path()}, check: true).stdout().strip().split('\n')
image_commands += {'cuda': [command, get_option('werror') ? ['-Werror', 'all-warnings'] : [], image_arguments]}

# With it the library's own kernels run on every GPU that this nvcc knows, whatever the targets.
oldest = 999
foreach arch : run_command(nvcc, '--list-gpu-arch', check: true).stdout().split()
  number = arch.split('_')[1].to_int()
  oldest = number >= 70 and number < oldest ? number : oldest
endforeach
oldest_ptx = [f'-gencode=arch=compute_@oldest@,code=compute_@oldest@', '-Wno-deprecated-gpu-targets']
