// run: compile --env vulkan1.3
#version 450
#extension GL_NV_cooperative_vector : require
layout(binding = 0) buffer Network { int words[]; };
void main() {
    coopvecNV<int, 8> features;
    coopvecNV<uint, 2> scores;
    coopVecLoadNV(features, words, 16);
    coopVecMatMulNV(scores, features, gl_ComponentTypeSignedInt8NV, words, 64, gl_ComponentTypeSignedInt8NV, 2, 8,
        gl_CooperativeVectorMatrixLayoutRowMajorNV, false, 32);
    coopVecStoreNV(scores, words, 0);
}
// check: OpCapability CooperativeVectorNV
// check: OpCooperativeVectorLoadNV {{%\w+ %\w+}} %uint_16
// check: %int_3 {{%\w+}} %uint_64 %int_3 %uint_2 %uint_8 %int_0 %false %uint_32 MatrixBSignedComponentsKHR
// check: OpCooperativeVectorStoreNV {{%\w+}} %uint_0
