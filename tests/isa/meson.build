# Machine code, from each compiler that builds each target.
isa_check = find_program('check.py')
footprint = find_program('footprint.py')
# Those that rules.py knows.
amd_inspected = ['gfx90a', 'gfx942', 'gfx1100', 'gfx1201']

isa_cases = {}
foreach clang : clangs
  foreach target : amd_inspected + ['sm_90']
    isa_cases += {target + '-' + fs.name(clang.full_path()): [target, clang.full_path()]}
  endforeach
endforeach
foreach target : have_hip ? hip_targets : []
  if target in amd_inspected
    isa_cases += {target + '-hipcc': [target, hipcc.full_path()]}
  endif
endforeach
foreach target : have_cuda ? ['sm_80', 'sm_90'] : []
  isa_cases += {target + '-nvcc': [target, nvcc.full_path()]}
endforeach

isa_settings = {'env': {'PYTHONDONTWRITEBYTECODE': '1', 'NVCC': have_cuda ? nvcc.full_path() : ''}, 'suite': ['isa', 'slow'], 'timeout': 300}
foreach name, arguments : isa_cases
  test('isa-' + name, isa_check, args: arguments, kwargs: isa_settings)
  test('bare-' + name, find_program('bare.py'), args: arguments, kwargs: isa_settings)
  if name.endswith('-nvcc') or name.endswith('-hipcc')
    test('twins-' + name, find_program('twins.py'), args: arguments, kwargs: isa_settings + {'suite': ['cxx', 'isa', 'slow']})
  endif
  # Only CUDA's assembler can count NVIDIA's registers.
  if arguments[0] in amd_inspected or (arguments[0] == 'sm_90' and have_cuda)
    test('footprint-' + name, footprint, args: arguments, kwargs: isa_settings)
  endif
endforeach
foreach target, library : bitcode_files
  if target in amd_inspected
    test(f'footprint-@target@-bitcode', footprint, args: [target, clangs[-1].full_path(), library], kwargs: isa_settings)
  endif
endforeach
# The only wave of 32 that the oldest hipcc knows.
if have_hip
  test('footprint-gfx1030-hipcc', footprint, args: ['gfx1030', hipcc.full_path()], kwargs: isa_settings)
endif
