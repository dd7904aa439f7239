// run: check --env vulkan1.0
#version 450
layout(binding = 0) uniform sampler2D color;
layout(binding = 1) uniform texture2D bare;
layout(binding = 2) uniform samplerCubeShadow shadow;
layout(location = 0) in ivec2 step;
void main() {
    textureOffset(color, vec2(0), ivec2(-8, 7));
    textureOffset(color, vec2(0), ivec2(0, 8));  //~ error: takes offsets from -8 to 7
    textureOffset(color, vec2(0), step);  //~ error: needs a constant expression
    textureGather(color, vec2(0), 4);  //~ error: gathers component 0, 1, 2 or 3
    texture(color, vec2(0), 1.0);  //~ error: not available in vertex shaders
    texelFetch(bare, step, 0);  //~ error: GL_EXT_samplerless_texture_functions
    textureLod(shadow, vec4(0), 0.0);  //~ error: GL_EXT_texture_shadow_lod
}
