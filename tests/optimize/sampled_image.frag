// Inlining splits the block between a combined image and its use.
// run: compile -O
#version 450
layout(binding = 0) uniform texture2D image;
layout(binding = 1) uniform sampler filtering;
layout(location = 0) out vec4 colour;
vec2 place() {
    if (gl_FragCoord.x > 9.0) discard;
    return gl_FragCoord.xy;
}
void main() { colour = texture(sampler2D(image, filtering), place()); }
// check: OpKill
// check: [[combined:%\w+]] = OpSampledImage
// check-next: OpImageSampleImplicitLod %v4float [[combined]]
