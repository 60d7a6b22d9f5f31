# Finds HIP. Sets have_hip and, if that is true, hip_targets, hip_include and the hipcc commands.
# Meson has no HIP language, so hipcc runs in custom targets.

rocm_path = run_command('sh', '-c', 'printf %s "$ROCM_PATH"', check: true).stdout()
hipcc = find_program(
  rocm_path != '' ? [rocm_path / 'bin/hipcc'] : [],
  '/opt/rocm/bin/hipcc',
  'hipcc',
  required: get_option('hip'),
)
have_hip = hipcc.found()
if not have_hip
  subdir_done()
endif

rocm_root = fs.parent(fs.parent(hipcc.full_path()))
hip_include = ['-D__HIP_PLATFORM_AMD__'] + (rocm_root in ['/', '/usr'] ? [] : ['-isystem', rocm_root / 'include'])
have_hip = cc.has_header('hip/hip_runtime_api.h', args: hip_include, required: get_option('hip'))

# hipcc would otherwise pick NVIDIA wherever it finds nvcc.
hipcc_base = [find_program('env'), 'HIP_PLATFORM=amd', hipcc.full_path()]

hip_targets = get_option('amd_targets')
enumerator = find_program(rocm_root / 'bin/rocm_agent_enumerator', required: false)
if hip_targets.length() == 0 and enumerator.found() and fs.exists('/dev/kfd')
  foreach target : run_command(enumerator, check: false).stdout().split()
    hip_targets += target == 'gfx000' or target in hip_targets ? [] : [target]
  endforeach
endif
if hip_targets.length() == 0
  foreach target : ['gfx90a', 'gfx942', 'gfx1030', 'gfx1100', 'gfx1201']
    probe = ['--offload-arch=' + target, '--genco', '-x', 'hip', '/dev/null', '-o', meson.current_build_dir() / 'probe']
    hip_targets += run_command(hipcc_base, probe, check: false).returncode() == 0 ? [target] : []
  endforeach
endif
have_hip = get_option('hip').require(
  have_hip and hip_targets.length() > 0,
  error_message: 'hipcc builds for no known target',
).allowed()

hipcc_command = [hipcc_base, '-O2', '-Wall', '-Wextra', include_flag, '-MD', '-MF', '@DEPFILE@', '-o', '@OUTPUT@']
hipcc_command += get_option('werror') ? ['-Werror'] : []
foreach target : hip_targets
  hipcc_command += '--offload-arch=' + target
endforeach
