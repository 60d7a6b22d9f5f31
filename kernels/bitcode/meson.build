# The bitcode library, and the verification kernels linked with it.
bitcode_install_dir = get_option('libdir') / 'gpusync'
bitcode_dir = prebuilt != '' ? prebuilt : meson.current_build_dir()
env_program = find_program('env')
bitcode_files = {}
bitcode_commands = {}
clang_flags = ['-Wall', '-Wextra', '-MD', '-MF', '@DEPFILE@', '-MQ', '@OUTPUT@'] + (get_option('werror') ? ['-Werror'] : [])

foreach target : bitcode_targets
  file = f'libgpusync_device.@target@.bc'
  if not have_clang
    install_data(prebuilt / file, install_dir: bitcode_install_dir)
    continue
  endif
  settings = [
    env_program,
    'CLANG=' + bitcode_compilers[target],
    'GPUSYNC_INCLUDEDIR=' + meson.project_source_root() / 'include',
    'GPUSYNC_BITCODEDIR=' + bitcode_dir,
  ]
  bitcode_commands += {target: [settings, gpusync_cc.full_path(), '--target', target]}
  bitcode_files += {
    target: custom_target(
      input: '../exports.c',
      output: file,
      depfile: file + '.d',
      command: [bitcode_commands[target], '--library', '-o', '@OUTPUT@', '@INPUT@', '-Wmissing-prototypes', clang_flags],
      install: true,
      install_dir: bitcode_install_dir,
    ),
  }
endforeach

# Images are TARGET-LEVEL-NAME.BACKEND. Only the tests and `ninja bitcode-images` build them.
bitcode_levels = ['O0', 'O2']
bitcode_images = []
ptxas = find_program(have_cuda ? cuda_root / 'bin/ptxas' : 'ptxas', required: false)
foreach target, library : top_level ? bitcode_files : {}
  bitcode_images += library
  backend = target.startswith('sm_') ? 'cuda' : 'hip'
  foreach level : bitcode_levels
    foreach name : bitcode_kernels
      stem = f'@target@-@level@-@name@'
      # PTX is assembled ahead where tests can run it, to spare each of them the driver's compiler.
      assemble = backend == 'cuda' and have_cuda and ptxas.found() and target == cuda_targets[-1]
      first = assemble ? stem + '.ptx' : stem
      image = custom_target(
        input: '..' / name + '.c',
        output: f'@first@.@backend@',
        depfile: first + '.d',
        command: [bitcode_commands[target], '--bitcode', '-o', '@OUTDIR@' / first, '@INPUT@', '-' + level, '-DVERIFY_BITCODE', '-Wno-pass-failed', clang_flags],
        depends: library,
      )
      if assemble
        image = custom_target(
          input: image,
          output: stem + '.cuda',
          command: [ptxas, '-arch=' + target, '-' + level, '-maxrregcount=64', '@INPUT@', '-o', '@OUTPUT@'],
        )
      endif
      bitcode_images += image
    endforeach
  endforeach
  if backend == 'cuda'
    bitcode_images += custom_target(
      input: meson.project_source_root() / 'examples/bitcode/kernel.c',
      output: target + '-example.cuda',
      command: [bitcode_commands[target], '--bitcode', '-o', '@OUTDIR@' / target + '-example', '@INPUT@'],
      depends: library,
    )
  endif
endforeach
if bitcode_images.length() > 0
  alias_target('bitcode-images', bitcode_images)
endif
