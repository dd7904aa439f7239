// run: compile
#version 450
layout(binding = 0) uniform texture2D image;
layout(binding = 1) uniform sampler filtering;
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 colour;
void main() { colour = texture(sampler2D(image, filtering), uv.x > 0.0 ? uv : uv.yx); }
// check: OpPhi
// check-next: [[combined:%\w+]] = OpSampledImage
// check-next: OpImageSampleImplicitLod %v4float [[combined]]
