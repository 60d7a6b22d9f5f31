# The HIP back end without a GPU. The library takes the runtime that its process has loaded.
hip_double = shared_library('amdhip64', 'double.c', c_args: hip_include, override_options: 'warning_level=2')

hip_host = executable('test-hip-host', 'host.c', '../main.c', include_directories: '..', link_with: hip_double, dependencies: harness)
test('hip-double', hip_host, env: devices['cpu32'] + sanitizer_env, suite: 'hip-host', timeout: 300)
test('hip-no-device', executable('test-hip-no-device', 'no_device.c', dependencies: gpusync_dep), suite: 'hip-host')
