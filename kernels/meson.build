# The verification kernels, with the inline API.
kernel_include = include_directories('.')
kernel_dir = meson.current_build_dir()
# A kernel that takes every kind of group must still fit a block of 1,024 threads.
image_flags = {'cuda': ['-maxrregcount=64'], 'hip': []}

kernel_images = []
foreach name : kernel_names + ['soak', 'wait']
  images = [shared_module(name, name + '.c', name_prefix: '', name_suffix: 'cpu', include_directories: public_include, implicit_include_directories: false)]
  foreach suffix, command : image_commands
    images += custom_target(
      input: name + '.c',
      output: f'@name@.@suffix@',
      depfile: f'@name@.@suffix@.d',
      command: [command, image_flags[suffix]],
      build_by_default: true,
    )
  endforeach
  kernel_images += images
  if name == 'program'
    program_images = images
  endif
endforeach
