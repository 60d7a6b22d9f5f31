kernel_include = include_directories('.')
kernel_names = ['barrier', 'coop', 'lsa', 'notifier', 'program', 'signal']

kernel_images = []
# A kernel that takes every kind of group must still fit a block of 1,024 threads.
image_flags = {'cuda': ['-maxrregcount=64'], 'hip': []}
foreach name : kernel_names
  kernel_images += shared_module(
    name,
    name + '.c',
    name_prefix: '',
    name_suffix: 'cpu',
    include_directories: public_include,
    implicit_include_directories: false,
  )
  foreach suffix, command : image_commands
    kernel_images += custom_target(
      input: name + '.c',
      output: name + '.' + suffix,
      depfile: name + '.' + suffix + '.d',
      command: [command, image_flags[suffix]],
      build_by_default: true,
    )
  endforeach
endforeach
kernel_dir = meson.current_build_dir()
