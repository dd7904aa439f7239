#version 450
layout(local_size_x = 16) in;
shared uint last;

void main() {
    if (gl_LocalInvocationID.x % 8u == 3u)
        last = gl_LocalInvocationID.x;
    if (gl_LocalInvocationID.x < 12u)
        barrier();
}
