# Sets amd_builds: by TARGET-COMPILER-LINKING, the images that the suite runs and the rows that use them.

# The share runs everything on hipcc's code, and these rows beside it.
share = {
  'gfx942-clang-19-bitcode': ['notifier', 'program', 'reduce'], # the last spills scalars around calls
  'gfx942-clang-22-bitcode': ['atomic', 'signal'],
  'gfx1100-clang-19-bitcode': ['barrier_faults', 'coop', 'lsa', 'lsa_teams', 'once'],
  'gfx1201-clang-22-inline': ['coop', 'lock', 'lsa_processes', 'program', 'signal', 'watch'],
  'gfx1201-clang-22-bitcode': ['notifier'], # which has functions with long branches
}

gpu_rows = []
foreach name, row : test_table
  gpu_rows += 'devices' in row ? [] : [name]
endforeach

amd_builds = {}
if 'gfx90a' in hip_targets
  images = kernel_images['hip'] + {'manual': manual_images['hip']}
  made = {'target': 'gfx90a', 'compiler': 'hipcc', 'linking': 'inline', 'prefix': ''}
  amd_builds += {'gfx90a-hipcc-inline': made + {'images': images, 'rows': gpu_rows}}
endif

foreach compiler : ['clang-19', 'clang-22']
  clang = find_program(compiler, required: runs_all)
  foreach target : clang.found() ? ['gfx942', 'gfx1100', 'gfx1201'] : []
    query = run_command(gpusync_cc, '--print', 'clang', '--target', target, env: {'CLANG': clang.full_path()}, check: true)
    inline_command = [query.stdout().strip().split('\n'), include_flag, '-I' + manual_dir, '-Wno-pass-failed', clang_flags]
    # As the manual advises for kernels that make calls.
    inline_command += compiler == 'clang-19' ? ['-mllvm', '-amdgpu-prealloc-sgpr-spill-vgprs'] : []

    foreach linking : target in bitcode_files ? ['inline', 'bitcode'] : ['inline']
      build = f'@target@-@compiler@-@linking@'
      rows = []
      sources = runs_all and linking == 'inline' ? {'manual': files('../../manual/kernels.c')} : {}
      foreach name : runs_all ? gpu_rows : share.get(build, [])
        row = test_table[name]
        if 'builtin' not in row and (linking == 'inline' or 'bitcode' in row)
          rows += name
          foreach kernel : row['kernels']
            sources += {kernel: files(f'../../../kernels/@kernel@.c')}
          endforeach
        endif
      endforeach

      is_linked_already = linking == 'bitcode' and clang.full_path() == bitcode_compilers[target]
      images = {}
      foreach name, source : sources
        stem = f'@build@-@name@'
        settings = {'input': source, 'output': stem + '.hip', 'depfile': stem + '.d'}
        if is_linked_already
          image = linked_images[f'@target@-O2-@name@']
        elif linking == 'bitcode'
          command = [env_program, 'CLANG=' + clang.full_path(), bitcode_cc, '--target', target, '--bitcode']
          image = custom_target(command: [command, '-o', '@OUTDIR@' / stem, '@INPUT@', linked_flags], depends: bitcode_files[target], kwargs: settings)
        else
          image = custom_target(command: [inline_command, '-o', '@OUTPUT@', '@INPUT@'], depends: name == 'manual' ? manual_blocks : [], kwargs: settings)
        endif
        images += {name: image}
      endforeach

      prefix = is_linked_already ? bitcode_dir / target + '-O2-' : meson.current_build_dir() / build + '-'
      made = {'target': target, 'compiler': compiler, 'linking': linking, 'prefix': prefix}
      amd_builds += {build: made + {'images': images, 'rows': rows}}
    endforeach
  endforeach
endforeach
