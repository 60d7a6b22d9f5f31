# Finds HIP. Sets have_hip and, if that is true, hipcc, hip_targets and hip_include.
# Adds to image_commands and image_targets. Meson has no HIP language, so hipcc runs in custom targets.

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

hip_env = {'HIPCC': hipcc.full_path(), 'ROCM_PATH': rocm_root}
query = [gpusync_cc, '--print', 'hipcc']

hip_targets = get_option('amd_targets')
if hip_targets.length() == 0
  foreach target : run_command(gpusync_cc, '--print', 'targets', env: hip_env, check: true).stdout().split()
    hip_targets += target.startswith('gfx') ? [target] : []
  endforeach
endif
# A container can have the device without the tool that names it.
hip_absent = hip_targets.length() == 0 and not fs.exists('/dev/kfd')
if hip_targets.length() == 0
  foreach target : ['gfx90a', 'gfx942', 'gfx1030', 'gfx1100', 'gfx1201']
    command = run_command(query, '--target', target, env: hip_env, check: true).stdout().strip().split('\n')
    probe = run_command(command, '/dev/null', '-o', meson.current_build_dir() / 'probe', check: false)
    hip_targets += probe.returncode() == 0 ? [target] : []
  endforeach
endif
have_hip = get_option('hip').require(
  have_hip and hip_targets.length() > 0,
  error_message: 'hipcc builds for no known target',
).allowed()
if not have_hip or (hip_absent and not get_option('absent_gpus'))
  subdir_done()
endif
image_targets += hip_targets

foreach target : hip_targets
  query += ['--target', target]
endforeach
command = run_command(query, env: hip_env, check: true).stdout().strip().split('\n')
image_commands += {'hip': [command, '-Wall', '-Wextra', get_option('werror') ? ['-Werror'] : [], image_arguments]}
