# Finds clang. Sets clangs, have_clang, have_bitcode, bitcode_targets and bitcode_compilers.
clangs = []
clang_versions = []
foreach name : get_option('bitcode').disabled() ? [] : ['clang-19', 'clang-20', 'clang-21', 'clang-22', 'clang']
  candidate = find_program(name, required: false)
  version = candidate.found() ? run_command(candidate, '-dumpversion', check: true).stdout().strip() : '0'
  if version.version_compare('>=19') and version not in clang_versions
    clangs += candidate
    clang_versions += version
  endif
endforeach

prebuilt = get_option('prebuilt')
have_clang = clangs.length() > 0 and prebuilt == ''
have_bitcode = get_option('bitcode').require(
  have_clang or prebuilt != '',
  error_message: 'bitcode needs clang 19 or later',
).allowed()

# Each target is built by the oldest clang that knows it, since newer ones read its bitcode.
bitcode_targets = []
bitcode_compilers = {}
chosen = get_option('bitcode_targets')
defaults = []
foreach target : ['gfx90a', 'gfx942', 'gfx950', 'gfx1100', 'gfx1201', 'sm_80', 'sm_90']
  defaults += get_option('absent_gpus') or target in image_targets ? [target] : []
endforeach
wanted = chosen.length() > 0 ? chosen : defaults
foreach target : have_bitcode ? wanted : []
  foreach candidate : have_clang ? clangs : []
    query = run_command(gpusync_cc, '--print', 'clang', '--target', target, env: {'CLANG': candidate.full_path()}, check: true)
    if run_command(query.stdout().strip().split('\n'), '-fsyntax-only', '-x', 'c', '/dev/null', check: false).returncode() == 0
      bitcode_compilers += {target: candidate.full_path()}
      break
    endif
  endforeach
  if target in bitcode_compilers or (prebuilt != '' and fs.exists(prebuilt / f'libgpusync_device.@target@.bc'))
    bitcode_targets += target
  elif chosen.length() > 0
    error(f'cannot build or find bitcode for @target@')
  endif
endforeach
