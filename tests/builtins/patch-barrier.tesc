// run: check
#version 450
layout(vertices = 3) out;
void helper() { barrier(); }  //~ error: can only be called in `main`
void main() {
    barrier();
    if (gl_InvocationID == 0) {
        barrier();  //~ error: inside control flow
        return;
    }
    barrier();  //~ error: after a `return`
}
