// run: compile --env vulkan1.0
#version 450
#extension GL_ARB_sparse_texture2 : require
layout(binding = 0) uniform sampler2D color;
layout(binding = 1) uniform sampler2DShadow depth;
layout(binding = 2) uniform samplerCubeArrayShadow lights;
layout(binding = 3) uniform usampler2DMS samples;
layout(location = 0) in vec4 at;
layout(location = 0) out vec4 result;
void main() {
    // The divisor moves next to the coordinates, and the bias goes before the offset.
    result = textureProjOffset(color, at, ivec2(1, -2), 0.5);
    // check: [[projected:%\w+]] = OpVectorShuffle %v3float {{%\w+ %\w+}} 0 1 3
    // check: OpImageSampleProjImplicitLod %v4float {{%\w+}} [[projected]] Bias|ConstOffset %float_0_5
    result.x = textureProjLod(depth, at, 2.0);
    // check: [[reference:%\w+]] = OpCompositeExtract %float {{%\w+}} 2
    // check: OpImageSampleProjDrefExplicitLod %float {{%\w+ %\w+}} [[reference]] Lod %float_2
    result.y = texture(lights, at, 0.25);
    // check: OpImageSampleDrefImplicitLod %float {{%\w+ %\w+}} %float_0_25
    result = textureGatherOffset(color, at.xy, ivec2(at.zw), 3);
    // check: OpImageGather %v4float {{%\w+ %\w+}} %int_3 Offset
    result = texelFetch(samples, ivec2(0), 5);
    // check: [[image:%\w+]] = OpImage
    // check: OpImageFetch %v4uint [[image]] {{%\w+}} Sample %int_5
    bool resident = sparseTexelsResidentARB(sparseTextureLodARB(color, at.xy, 1.0, result));
    // check: [[pair:%\w+]] = OpImageSparseSampleExplicitLod
    // check: OpCompositeExtract %v4float [[pair]] 1
    // check: [[code:%\w+]] = OpCompositeExtract %int [[pair]] 0
    // check: OpImageSparseTexelsResident %bool [[code]]
}
