# The verification kernels, with the inline API.
kernel_include = include_directories('.')
kernel_dir = meson.current_build_dir()
# A kernel that takes every kind of group must still fit a block of 1,024 threads.
image_flags = {'cuda': ['-maxrregcount=64'], 'hip': []}

# By back end, and then by kernel.
kernel_images = {}
foreach backend : ['cpu'] + image_commands.keys()
  images = {}
  foreach name : kernel_names
    if backend == 'cpu'
      image = shared_module(name, name + '.c', name_prefix: '', name_suffix: 'cpu', include_directories: public_include, implicit_include_directories: false)
    else
      image = custom_target(
        input: name + '.c',
        output: f'@name@.@backend@',
        depfile: f'@name@.@backend@.d',
        command: [image_commands[backend], image_flags[backend]],
        build_by_default: true,
      )
    endif
    images += {name: image}
  endforeach
  kernel_images += {backend: images}
endforeach
