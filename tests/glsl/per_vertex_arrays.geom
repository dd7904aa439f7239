// run: check
#version 450
in vec3 early[];
in vec3 wrong[2];
layout(triangles) in; //~ error: `wrong` has 2 elements, but the stage calls for 3
layout(lines) in; //~ error: contradicts an earlier declaration
in vec3 single; //~ error: must be an array
float proof[early.length() == 3 && gl_in.length() == 3 ? 1 : -1];
