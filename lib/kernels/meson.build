# tier.cpp is built in float and in double for each entry. dispatch.cpp checks for the same
# processor features.
tier_flags = {'scalar': ['-DYAWBOX_SCALAR']}
if host_machine.cpu_family() == 'x86_64'
  avx2_flags = ['-mavx2', '-mfma', '-mbmi', '-mbmi2']
  tier_flags += {
    'avx2': avx2_flags,
    'avx512': avx2_flags + ['-mavx512f', '-mavx512dq', '-mavx512vl', '-mavx512bw'],
  }
elif host_machine.cpu_family() == 'aarch64'
  tier_flags += {'neon': []}
endif

# The loops that GCC would vectorise by itself are gathers, which it makes slower. Without the
# parameter it copies structs of lanes through the stack, half a register at a time.
kernel_flags = ['-fno-math-errno', '-fno-tree-vectorize']
if cpp.get_id() == 'gcc'
  kernel_flags += '--param=sra-max-scalarization-size-Ospeed=2048'
endif

# Unoptimised, code that is all inlined is huge, slow, and no easier to debug.
kernel_options = get_option('optimization') == '0' ? ['optimization=1'] : []

tier_libs = []
foreach tier, flags : tier_flags
  foreach precision : ['float', 'double']
    name = tier + '_' + precision
    tier_libs += static_library(
      name,
      'tier.cpp',
      cpp_args: [flags, kernel_flags, '-DYAWBOX_' + precision.to_upper(), '-DYAWBOX_KERNELS=@0@_kernels'.format(name)],
      include_directories: [public_headers, private_headers],
      gnu_symbol_visibility: 'inlineshidden',
      override_options: kernel_options,
      pic: true,
    )
  endforeach
endforeach
