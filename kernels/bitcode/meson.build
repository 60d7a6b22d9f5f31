# The bitcode library, and the verification kernels linked with it.
bitcode_install_dir = lib_dir / 'gpusync'
bitcode_dir = prebuilt != '' ? prebuilt : meson.current_build_dir()
env_program = find_program('env')
bitcode_files = {}
bitcode_commands = {}
clang_flags = ['-Wall', '-Wextra', '-MD', '-MF', '@DEPFILE@', '-MQ', '@OUTPUT@'] + (get_option('werror') ? ['-Werror'] : [])
linked_flags = ['-DVERIFY_BITCODE', '-Wno-pass-failed', clang_flags]
bitcode_cc = ['GPUSYNC_INCLUDEDIR=' + meson.project_source_root() / 'include', 'GPUSYNC_BITCODEDIR=' + bitcode_dir, gpusync_cc.full_path()]

foreach target : bitcode_targets
  file = f'libgpusync_device.@target@.bc'
  if not have_clang
    install_data(prebuilt / file, install_dir: bitcode_install_dir)
    continue
  endif
  bitcode_commands += {target: [env_program, 'CLANG=' + bitcode_compilers[target], bitcode_cc, '--target', target]}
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

# Images are TARGET-LEVEL-NAME.BACKEND. `ninja bitcode-images` builds them all, and the tests those
# that they can run.
all_bitcode_images = []
bitcode_images = []
linked_images = {}
ptxas = find_program(have_cuda ? cuda_root / 'bin/ptxas' : 'ptxas', required: false)
foreach target, library : top_level ? bitcode_files : {}
  images = []
  backend = target.startswith('sm_') ? 'cuda' : 'hip'
  foreach level : bitcode_levels
    foreach name : bitcode_kernels[level]
      stem = f'@target@-@level@-@name@'
      # PTX is assembled ahead where tests can run it, to spare each of them the driver's compiler.
      assemble = backend == 'cuda' and have_cuda and ptxas.found() and target == cuda_targets[-1]
      first = assemble ? stem + '.ptx' : stem
      image = custom_target(
        input: '..' / name + '.c',
        output: f'@first@.@backend@',
        depfile: first + '.d',
        command: [bitcode_commands[target], '--bitcode', '-o', '@OUTDIR@' / first, '@INPUT@', '-' + level, linked_flags],
        depends: library,
      )
      if assemble
        image = custom_target(
          input: image,
          output: stem + '.cuda',
          command: [ptxas, '-arch=' + target, '-' + level, '-maxrregcount=64', '@INPUT@', '-o', '@OUTPUT@'],
        )
      endif
      images += image
      linked_images += {stem: image}
    endforeach
  endforeach
  if backend == 'cuda'
    images += custom_target(
      input: meson.project_source_root() / 'examples/bitcode/kernel.c',
      output: target + '-example.cuda',
      command: [bitcode_commands[target], '--bitcode', '-o', '@OUTDIR@' / target + '-example', '@INPUT@'],
      depends: library,
    )
  endif
  all_bitcode_images += [library, images]
  bitcode_images += [library, target in image_targets ? images : []]
endforeach
if all_bitcode_images.length() > 0
  alias_target('bitcode-images', all_bitcode_images)
endif
