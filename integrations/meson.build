project('tint')

custom_target(
    input: 'shaders/tint.frag',
    output: 'tint.spv',
    depfile: 'tint.d',
    command: [find_program('chiaro'), 'compile', '-O', '@INPUT@', '-o', '@OUTPUT@', '--depfile', '@DEPFILE@'],
    build_by_default: true,
)
