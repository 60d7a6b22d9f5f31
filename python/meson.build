# The Python package. The library, the commands and the bitcode install themselves into it.
python.install_sources(
  'gpusync/__init__.py',
  'gpusync/__main__.py',
  'gpusync/_c.py',
  'gpusync/_context.py',
  'gpusync/_files.py',
  'gpusync/_frameworks.py',
  'gpusync/_handle.py',
  'gpusync/_objects.py',
  'gpusync/_program.py',
  'gpusync/_ranks.py',
  'gpusync/_view.py',
  'gpusync/py.typed',
  'gpusync/triton.py',
  subdir: 'gpusync',
  pure: false,
)
install_subdir(meson.project_source_root() / 'include', install_dir: package_dir)

installed = {'install': true, 'install_dir': lib_dir}
shared_module('check', 'check.c', name_prefix: '', name_suffix: 'cpu', include_directories: public_include, kwargs: installed)
foreach backend, command : image_commands
  image = f'check.@backend@'
  flags = backend == 'cuda' ? oldest_ptx : []
  custom_target(input: 'check.c', output: image, depfile: image + '.d', command: [command, flags], kwargs: installed)
endforeach
