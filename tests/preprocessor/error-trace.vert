// run: glslc -E
#version 450
#define JOIN(a, b) a ## b
#define OUTER JOIN(+, -)
OUTER
// check: {{^}}error-trace.vert:5: error: pasting `+` and `-`
// check-next: OUTER
// check-next: ^^^^^
// check: note: in the expansion of `JOIN` (error-trace.vert, line 3)
// check: note: in the expansion of `OUTER` (error-trace.vert, line 4)
// check: 1 error generated.
