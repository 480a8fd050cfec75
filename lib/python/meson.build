assert(get_option('default_library') == 'static', 'the Python module needs -Ddefault_library=static')

python_headers = python.dependency(required: false, include_type: 'system')
assert(python_headers.found(), 'Python\'s headers are missing. On Debian or Ubuntu: apt install python3-dev')

find_headers = run_command(
  python,
  '-c', 'import nanobind, numpy; print(nanobind.__path__[0], numpy.get_include(), sep="\\n")',
  check: false,
)
assert(find_headers.returncode() == 0, 'nanobind or NumPy is missing: pip install nanobind numpy')
nanobind_folder = find_headers.stdout().split('\n')[0]
module_flags = [
  '-isystem' + nanobind_folder / 'include',
  '-isystem' + nanobind_folder / 'ext/robin_map/include',
  '-isystem' + find_headers.stdout().split('\n')[1],
  '-fno-strict-aliasing',
]
# The bindings only pass arguments on, so more optimisation would only slow the build.
module_options = get_option('optimization') == '0' ? [] : ['optimization=1']
nanobind = static_library(
  'nanobind',
  nanobind_folder / 'src/nb_combined.cpp',
  cpp_args: [module_flags, '-DNDEBUG', '-w'],
  dependencies: python_headers,
  gnu_symbol_visibility: 'hidden',
  override_options: module_options,
  pic: true,
)

# This part has the loops, so it is optimised as the library is.
binding = static_library(
  'binding',
  files('binding/arrays.cpp', 'binding/call.cpp'),
  cpp_args: module_flags,
  include_directories: private_headers,
  dependencies: [yawbox_io_dep, python_headers],
  gnu_symbol_visibility: 'hidden',
  override_options: joined,
  pic: true,
)

core_module = python.extension_module(
  '_core',
  files(
    'boxes.cpp',
    'detection.cpp',
    'evaluation.cpp',
    'files.cpp',
    'module.cpp',
    'objects.cpp',
    'replay.cpp',
    'scenes.cpp',
  ),
  cpp_args: [module_flags, get_option('werror') ? '-DYAWBOX_CHECK_FIELDS' : []],
  include_directories: private_headers,
  link_args: '-Wl,--exclude-libs=ALL,--wrap=malloc,--wrap=_Znwm',
  link_with: [binding, nanobind],
  dependencies: [yawbox_io_dep, python_headers],
  override_options: module_options + joined + ['unity_size=4'],  # two units, for two cores
  install: true,
  subdir: 'yawbox',
)

package_sources = files(
  'yawbox/__init__.py',
  'yawbox/_bags.py',
  'yawbox/_batches.py',
  'yawbox/_columns.py',
  'yawbox/_paste.py',
  'yawbox/_replay.py',
  'yawbox/_support.py',
  'yawbox/_tf.py',
  'yawbox/_to_mcap.py',
  'yawbox/_to_rerun.py',
  'yawbox/py.typed',
  'yawbox/ros.py',
  'yawbox/torch.py',
)
python.install_sources(package_sources, pure: false, subdir: 'yawbox')

custom_target(
  input: ['generate.py', core_module],
  output: ['_api.py', '_api.pyi'],
  command: [python, '-B', '@INPUT@', '@OUTPUT@'],
  depend_files: package_sources,
  install: true,
  install_dir: python.get_install_dir(pure: false) / 'yawbox',
  install_tag: 'python-runtime',
)

# pip hides a build's warnings, so the command itself says why it is absent.
if not is_variable('yawbox_program')
  install_data('no_program.sh', rename: 'yawbox', install_dir: get_option('bindir'), install_tag: 'runtime')
endif
