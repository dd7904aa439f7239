// run: compile --env vulkan1.2
template <uint N> using Word = vk::Literal<vk::integral_constant<uint, N> >;
using Byte [[vk::ext_extension("SPV_MADE_UP_bytes")]] = vk::SpirvType<21, 1, 1, Word<8>, Word<0> >;

template <typename To, typename From> [[vk::ext_instruction(113)]] To resized(From value);
[[vk::ext_instruction(69, "GLSL.std.450")]] float3 unit(float3 direction);
[[vk::ext_instruction(234)]] uint bump([[vk::ext_reference]] uint place, uint scope, uint semantics, uint amount = 3);
[[vk::ext_extension("SPV_MADE_UP_unused"), vk::ext_instruction(0)]] void unused();

[[vk::ext_builtin_input(24)]] static const uint3 groups;
[[vk::ext_decorate(19)]] RWStructuredBuffer<uint> words;
RWStructuredBuffer<Byte> bytes;

[numthreads(1, 1, 1)]
void main() {
    vk::ext_execution_mode(4459, 32);
    bytes[0] = resized<Byte>(bump(words[1], vk::DeviceScope, 0));
    words[0] = unit(groups).x;
}
// check-not: SPV_MADE_UP_unused
// check: OpExtension "SPV_MADE_UP_bytes"
// check-not: SPV_MADE_UP_unused
// check: OpExecutionMode %main DenormPreserve 32
// check-dag: OpDecorate %words Restrict
// check-dag: OpDecorate %groups BuiltIn NumWorkgroups
// check-dag: ArrayStride 1
// check: [[old:%\w+]] = OpAtomicIAdd %uint {{%\w+}} %uint_1 %uint_0 %uint_3
// check: OpUConvert %uchar [[old]]
// check: Normalize
