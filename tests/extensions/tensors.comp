// run: compile --env vulkan1.3
#version 460
#extension GL_ARM_tensors : require
layout(binding = 0) uniform readonly tensorARM<int, 2> source;
layout(binding = 1) uniform writeonly tensorARM<int, 1> target;
void main() {
    int run[3];
    tensorReadARM(source, uint[](1, 2), run, gl_TensorOperandsOutOfBoundsValueARM, -1);
    tensorWriteARM(target, uint[](tensorSizeARM(source, 1)), run[2]);
}
// check: OpDecorate %source NonWritable
// check: OpTypeTensorARM %int %uint_2
// check: OutOfBoundsValueARM %int_n1
// check: OpTensorQuerySizeARM %uint {{%\w+}} %uint_1
// check: OpTensorWriteARM
