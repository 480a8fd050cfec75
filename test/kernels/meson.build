topic_tests += files('elementary_test.cpp')

test('tier_symbols', find_program('tier_symbols.sh'), args: [find_program('nm').full_path(), tier_libs], suite: 'core')
