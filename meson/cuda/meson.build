# Finds CUDA. Sets have_cuda and, if that is true, cuda_targets, cuda_include and the nvcc commands.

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

cuda_targets = get_option('nvidia_targets')
nvidia_smi = find_program('nvidia-smi', required: false)
if cuda_targets.length() == 0 and nvidia_smi.found()
  found = run_command(nvidia_smi, '--query-gpu=compute_cap', '--format=csv,noheader', check: false)
  foreach capability : found.returncode() == 0 ? found.stdout().split() : []
    target = 'sm_' + capability.replace('.', '')
    cuda_targets += target in cuda_targets ? [] : [target]
  endforeach
endif
if cuda_targets.length() == 0
  cuda_targets = ['sm_80', 'sm_90']
endif

nvcc_command = [nvcc, '-O2', include_flag, '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@']
nvcc_command += get_option('werror') ? ['-Werror', 'all-warnings'] : []
foreach target : cuda_targets
  nvcc_command += '-gencode=arch=@0@,code=@1@'.format(target.replace('sm_', 'compute_'), target)
endforeach
