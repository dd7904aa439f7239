#version 450
#extension GL_ARB_fragment_shader_interlock : require
#extension GL_ARB_shader_stencil_export : require
#extension GL_ARB_sparse_texture2 : require
#extension GL_ARB_sparse_texture_clamp : require
#extension GL_EXT_fragment_shader_barycentric : require
#extension GL_EXT_multiview : require
#extension GL_EXT_nonuniform_qualifier : require
layout(depth_greater) out float gl_FragDepth;
struct Pair { vec2 a; float b[2]; };
layout(location = 0) in Block { flat ivec2 ids; noperspective centroid vec3 normal; layout(location = 5) Pair pair; } block;
layout(location = 2) sample in vec2 pulled;
layout(location = 3, component = 1) in float beside;
in float gl_ClipDistance[2];
layout(input_attachment_index = 0, binding = 0) uniform subpassInput before;
layout(binding = 1) uniform sampler2DMSArray samples;
layout(binding = 2) uniform samplerCubeArrayShadow shadows;
layout(binding = 3) uniform sampler2D maps[];
layout(binding = 4, rgba8) uniform imageCubeArray faces;
layout(binding = 5) uniform isamplerBuffer texels;
layout(binding = 6) uniform sampler1DArray lines;
layout(location = 0, index = 0) out vec4 color;
layout(location = 0, index = 1) out vec4 weight;
layout(location = 1, component = 2) out vec2 high;

void main() {
    color = subpassLoad(before) + texelFetch(samples, ivec3(block.ids, gl_Layer), gl_SampleID) + float(textureSamples(samples));
    color += texture(shadows, vec4(block.normal, 1.0), 0.5) + texture(maps[nonuniformEXT(gl_PrimitiveID)], gl_PointCoord);
    color += textureClampARB(maps[0], block.pair.a, 2.0) + vec4(texelFetch(texels, gl_ViewIndex)) + textureLod(lines, pulled, 1.0);
    if (!sparseTexelsResidentARB(sparseTextureARB(maps[1], gl_SamplePosition, weight))) weight = vec4(gl_BaryCoordEXT, gl_ClipDistance[1]);
    beginInvocationInterlockARB();
    imageStore(faces, ivec3(gl_FragCoord.xy, 7), imageLoad(faces, ivec3(1)) + beside);
    endInvocationInterlockARB();
    high = interpolateAtOffset(pulled, vec2(0.25)) + interpolateAtSample(pulled.y, 1) + interpolateAtCentroid(pulled) + block.pair.b[1];
    gl_FragDepth = gl_HelperInvocation ? 0.0 : 1.0;
    gl_SampleMask[0] = gl_SampleMaskIn[0];
    gl_FragStencilRefARB = gl_ViewportIndex;
}
