# The files that pkg-config and CMake look for. Both find the prefix from their own place.

is_static = get_option('default_library') == 'static'
libdir = get_option('libdir')

# From a folder within libdir.
steps_up = ['..']
foreach part : libdir.split('/')
  steps_up += '..'
endforeach

# `static_libs` are what a static library leaves for its user to link.
packages = {
  'yawbox': {
    'description': 'Upright 3D box geometry for robots',
    'requires': 'eigen3',
    'static_libs': openmp.found() ? ['-fopenmp'] : [],
  },
}
if has_io
  packages += {
    'yawbox-io': {
      'description': 'Box tables, point clouds and KITTI files for yawbox',
      'requires': 'yawbox',
      'static_libs': lzf.found() ? ['-llzf'] : [],
    },
  }
endif
if has_cuda
  packages += {
    'yawbox-cuda': {
      'description': 'The CUDA back end of yawbox',
      'requires': 'yawbox',
      'static_libs': cuda_folder_flags + [
        '-lcudart_static',
        '-ldl',
        '-lrt',
        '-pthread',
      ],
    },
  }
endif

common = {
  'VERSION': meson.project_version(),
  'ABI_VERSION': abi_version,
  'PREFIX_FROM_PACKAGE': '/'.join(steps_up),
  'INCLUDEDIR': get_option('includedir'),
  'LIBDIR': libdir,
}
cmake = common + {
  'LIBRARY_TYPE': is_static ? 'STATIC' : 'SHARED',
  'LIBRARY_SUFFIX': is_static ? '.a' : '.so',
  'HAS_IO': has_io ? 1 : 0,
  'HAS_CUDA': has_cuda ? 1 : 0,
  'yawbox-io_STATIC_LIBS': '',
  'yawbox-cuda_STATIC_LIBS': '',
}

foreach name, package : packages
  static_libs = is_static ? ' '.join(package['static_libs']) : ''
  cmake += {name + '_STATIC_LIBS': static_libs}
  configure_file(
    input: 'yawbox.pc.in',
    output: name + '.pc',
    configuration: common + {
      'NAME': name,
      'DESCRIPTION': package['description'],
      'REQUIRES': package['requires'],
      'STATIC_LIBS': static_libs,
    },
    install_dir: libdir / 'pkgconfig',
  )
endforeach

foreach name : ['yawbox-config.cmake', 'yawbox-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: cmake,
    install_dir: libdir / 'cmake/yawbox',
  )
endforeach
