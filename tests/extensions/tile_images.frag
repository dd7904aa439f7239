// run: compile --env vulkan1.3
#version 460
#extension GL_EXT_shader_tile_image : require
layout(non_coherent_depth_attachment_readEXT) in;
layout(location = 1) tileImageEXT uattachmentEXT below;
layout(location = 1) out uvec4 above;
void main() { above = colorAttachmentReadEXT(below, 2) + uint(depthAttachmentReadEXT()); }
// check: NonCoherentDepthAttachmentReadEXT
// check: OpTypeImage %uint TileImageDataEXT
// check: OpColorAttachmentReadEXT %v4uint {{%\w+}} %int_2
