// run: compile --env vulkan1.2
#version 450
#pragma use_vulkan_memory_model
#extension GL_KHR_memory_scope_semantics : require
layout(binding = 0) coherent buffer Data { uint total; };
shared uint part;
void main() { total = part; }
// check-not: DeviceScope
// check: OpMemoryModel Logical Vulkan
// check-not: Coherent
// check: OpLoad %uint %part MakePointerVisible|NonPrivatePointer %uint_2
// check: MakePointerAvailable|NonPrivatePointer %uint_5
