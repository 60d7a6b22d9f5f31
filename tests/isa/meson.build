# Machine code, from each compiler that builds each target.
isa_check = find_program('check.py')
footprint = find_program('footprint.py')
isa_cases = {}
foreach clang : clangs
  foreach target : ['gfx90a', 'gfx942', 'gfx1100', 'gfx1201', 'sm_90']
    isa_cases += {target + '-' + fs.name(clang.full_path()): [target, clang.full_path()]}
  endforeach
endforeach
foreach target : have_hip ? hip_targets : []
  if target in ['gfx90a', 'gfx942', 'gfx1100', 'gfx1201']
    isa_cases += {target + '-hipcc': [target, 'env', 'HIP_PLATFORM=amd', hipcc.full_path()]}
  endif
endforeach
foreach target : have_cuda ? ['sm_80', 'sm_90'] : []
  isa_cases += {target + '-nvcc': [target, nvcc.full_path()]}
endforeach

isa_settings = {'env': {'PYTHONDONTWRITEBYTECODE': '1'}, 'suite': 'isa', 'timeout': 300}
foreach name, arguments : isa_cases
  test('isa-' + name, isa_check, args: arguments, kwargs: isa_settings)
  # Only CUDA's assembler can count NVIDIA's registers.
  if arguments[0].startswith('gfx')
    test('footprint-' + name, footprint, args: arguments, kwargs: isa_settings)
  elif arguments[0] == 'sm_90' and have_cuda
    test('footprint-' + name, footprint, args: arguments, env: {'PYTHONDONTWRITEBYTECODE': '1', 'NVCC': nvcc.full_path()}, suite: 'isa', timeout: 300)
  endif
endforeach
