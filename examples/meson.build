# Each folder's Makefile builds it against an installed library.
foreach name : portable_examples
  kernel = name / 'kernel.c'
  parts = [
    executable(name, name / 'main.c', dependencies: gpusync_dep),
    shared_module(name, kernel, name_prefix: '', name_suffix: 'cpu', include_directories: public_include),
  ]
  foreach suffix, command : image_commands
    image = f'@name@.@suffix@'
    parts += custom_target(input: kernel, output: image, depfile: image + '.d', command: command, build_by_default: true)
  endforeach
  alias_target(name + '-example', parts)
endforeach
