# The library's own kernels. Sets builtin_images: each back end's, as the text of an array.
images = {
  'cpu': shared_module(
    'builtin',
    'builtin.c',
    name_prefix: '',
    name_suffix: 'cpu',
    include_directories: public_include,
    implicit_include_directories: false,
    override_options: ['debug=false'],
  ),
}
foreach backend, command : image_commands
  image = f'builtin.@backend@'
  flags = backend == 'cuda' ? oldest_ptx : []
  images += {backend: custom_target(input: 'builtin.c', output: image, depfile: image + '.d', command: [command, flags])}
endforeach

builtin_images = []
builtin_args = []
as_numbers = [find_program('python3'), '-c', 'import sys; print(*open(sys.argv[1], "rb").read(), sep=",")', '@INPUT@']
foreach backend, image : images
  builtin_images += custom_target(input: image, output: f'builtin_@backend@.inc', command: as_numbers, capture: true)
  builtin_args += '-DGPUSYNC_BUILTIN_' + backend.to_upper()
endforeach
