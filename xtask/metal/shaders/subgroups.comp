// scene: {"buffers": [{"set": 0, "binding": 0, "type": "i32", "count": 16}, {"set": 0, "binding": 1, "type": "u32", "count": 768}]}
#version 450
#extension GL_EXT_shader_explicit_arithmetic_types : require
#extension GL_EXT_shader_subgroup_extended_types_int64 : require
#extension GL_EXT_shader_subgroup_extended_types_int16 : require
#extension GL_KHR_shader_subgroup_arithmetic : require
#extension GL_KHR_shader_subgroup_ballot : require
#extension GL_KHR_shader_subgroup_clustered : require
#extension GL_KHR_shader_subgroup_quad : require
#extension GL_KHR_shader_subgroup_rotate : require
#extension GL_KHR_shader_subgroup_shuffle : require
#extension GL_KHR_shader_subgroup_shuffle_relative : require
#extension GL_KHR_shader_subgroup_vote : require
layout(local_size_x = 16) in;
layout(binding = 0) buffer Given { int given[]; };
layout(binding = 1) buffer Results { ivec4 results[16][12]; };

int total(int x) { return subgroupAdd(x); }

void main() {
    uint at = gl_LocalInvocationIndex, lane = gl_SubgroupInvocationID;
    int x = given[at];
    i64vec2 wide = i64vec2(x, at) * 0x100000003l;
    results[at][0] = ivec4(subgroupShuffle(x, 7 - lane), subgroupShuffleXor(x, lane / 2), subgroupRotate(x, 3), subgroupClusteredRotate(x, 1, 4));
    results[at][1] = ivec4(subgroupQuadSwapDiagonal(x), subgroupQuadBroadcast(x, 2), subgroupShuffleXor(x > 0, 1), subgroupBroadcast(x, 5));
    results[at][2] = ivec4(subgroupShuffleXor(wide, 2) >> 20, subgroupAdd(wide) >> 9);
    results[at][3] = ivec4(gl_SubgroupLtMask.x, gl_SubgroupGeMask.x, gl_SubgroupGtMask.x + gl_SubgroupEqMask.x, gl_SubgroupID + gl_NumSubgroups * gl_SubgroupSize);
    int up = subgroupShuffleUp(x, 2), down = subgroupShuffleDown(x, 1);
    results[at][4] = ivec4(lane >= 2 ? up : 0, lane < 7 ? down : 0, subgroupClusteredAdd(x, 4), subgroupClusteredMax(x, 2));
    if (at % 3 == 1) return;
    uvec4 ballot = subgroupBallot(x < 0 || lane == 2);
    results[at][5] = ivec4(subgroupBallotBitCount(ballot), subgroupBallotInclusiveBitCount(ballot), subgroupBallotExclusiveBitCount(ballot), subgroupBallotFindMSB(ballot | 1));
    results[at][6] = ivec4(subgroupBallotFindLSB(ballot | 128), subgroupInverseBallot(ballot), subgroupBallotBitExtract(ballot, 2), subgroupElect());
    results[at][7] = ivec4(subgroupInclusiveMin(x), subgroupExclusiveMax(uint(x)), subgroupExclusiveAnd(x), subgroupInclusiveXor(x));
    results[at][8] = ivec4(subgroupExclusiveAdd(x), subgroupInclusiveMul(x), subgroupInclusiveMul(int16_t(x)), subgroupOr(x < 0));
    results[at][9] = ivec4(subgroupAllEqual(ivec2(at / 8, 1)), subgroupAllEqual(x), subgroupAny(x < 0), subgroupAll(x < 0));
    int sum = total(x);
    results[at][10] = ivec4(lane < 4 ? sum : total(x), subgroupBroadcastFirst(x), subgroupExclusiveMin(float(at)) > 99.0, lane > 3 && subgroupAny(lane == 0));
}
