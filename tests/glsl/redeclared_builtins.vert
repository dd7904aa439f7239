// run: check
#version 450
out gl_PerVertex { vec4 gl_Position; float gl_ClipDistance[9]; }; //~ error: at most `gl_MaxClipDistances`
invariant gl_Position;
void main() {
    gl_PointSize = 1.0; //~ error: is not a member of this stage's own `gl_PerVertex`
}
out gl_PerVertex { vec4 gl_Position; }; //~ error: only once, before its first use
