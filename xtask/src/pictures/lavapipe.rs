//! Draws one case with Vulkan. The process is short, so nothing is destroyed.
//!
//! Every call is sound for the same reason: its handles come from this device and live as long as the process, and the
//! structures that it is given outlive it.

use std::path::PathBuf;

use ash::vk;

use super::{Case, SIZE, Texture};
use crate::Result;

pub struct Driver {
    /// Keeps the loader in memory.
    _entry: ash::Entry,
    device: ash::Device,
}

const COLOR: vk::Format = vk::Format::R8G8B8A8_UNORM;
const DEPTH: vk::Format = vk::Format::D32_SFLOAT;
const GENERAL: vk::ImageLayout = vk::ImageLayout::GENERAL;
const AREA: vk::Rect2D =
    vk::Rect2D { offset: vk::Offset2D { x: 0, y: 0 }, extent: vk::Extent2D { width: SIZE, height: SIZE } };

fn aspect(format: vk::Format) -> vk::ImageAspectFlags {
    if format == DEPTH { vk::ImageAspectFlags::DEPTH } else { vk::ImageAspectFlags::COLOR }
}

fn whole_level(
    format: vk::Format,
    level: u32,
    layers: u32,
    [width, height, depth]: [u32; 3],
) -> [vk::BufferImageCopy; 1] {
    let part = vk::ImageSubresourceLayers::default().aspect_mask(aspect(format)).mip_level(level).layer_count(layers);
    [vk::BufferImageCopy::default().image_subresource(part).image_extent(vk::Extent3D { width, height, depth })]
}

impl Driver {
    /// The loader lies beside the driver that `VK_DRIVER_FILES` names.
    pub fn open() -> Result<Self> {
        let manifest =
            PathBuf::from(std::env::var_os("VK_DRIVER_FILES").ok_or("VK_DRIVER_FILES is not set: run tools/setup")?);
        let prefix = manifest.ancestors().nth(4).ok_or("VK_DRIVER_FILES does not name an installed lavapipe")?;
        unsafe {
            let entry = ash::Entry::load_from(prefix.join("lib/libvulkan.so.1"))?;
            let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
            let instance =
                entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
            let physical = instance.enumerate_physical_devices()?[0];
            let features = instance.get_physical_device_features(physical);
            let queues = [vk::DeviceQueueCreateInfo::default().queue_priorities(&[1.0])];
            let mut newer = vk::PhysicalDeviceVulkan13Features::default().dynamic_rendering(true);
            let wanted = vk::DeviceCreateInfo::default()
                .queue_create_infos(&queues)
                .enabled_features(&features)
                .push_next(&mut newer);
            Ok(Self { device: instance.create_device(physical, &wanted, None)?, _entry: entry })
        }
    }

    /// lavapipe has one type of memory, which the host sees coherently.
    fn allocate(&self, size: u64) -> Result<vk::DeviceMemory> {
        Ok(unsafe { self.device.allocate_memory(&vk::MemoryAllocateInfo::default().allocation_size(size), None) }?)
    }

    /// With where it is mapped.
    fn buffer(&self, bytes: &[u8]) -> Result<(vk::Buffer, *const u8)> {
        use vk::BufferUsageFlags as Usage;
        let usage = Usage::TRANSFER_SRC | Usage::TRANSFER_DST | Usage::VERTEX_BUFFER | Usage::INDEX_BUFFER;
        unsafe {
            let buffer = self
                .device
                .create_buffer(&vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage), None)?;
            let memory = self.allocate(self.device.get_buffer_memory_requirements(buffer).size)?;
            self.device.bind_buffer_memory(buffer, memory, 0)?;
            let mapped = self.device.map_memory(memory, 0, vk::WHOLE_SIZE, Default::default())?.cast::<u8>();
            mapped.copy_from(bytes.as_ptr(), bytes.len());
            Ok((buffer, mapped))
        }
    }

    /// Waits for all earlier commands, and puts `images` in their layout.
    fn barrier(&self, commands: vk::CommandBuffer, images: &[vk::ImageMemoryBarrier<'_>]) {
        let (all, access) =
            (vk::PipelineStageFlags::ALL_COMMANDS, vk::AccessFlags::MEMORY_READ | vk::AccessFlags::MEMORY_WRITE);
        let memory = [vk::MemoryBarrier::default().src_access_mask(access).dst_access_mask(access)];
        unsafe { self.device.cmd_pipeline_barrier(commands, all, all, Default::default(), &memory, &[], images) }
    }

    /// A texture, or else an attachment.
    fn image(
        &self,
        commands: vk::CommandBuffer,
        format: vk::Format,
        texture: Option<Texture>,
    ) -> Result<(vk::Image, vk::ImageView)> {
        use vk::{ImageType as Type, ImageUsageFlags as Usage, ImageViewType as View};
        let ([width, height, depth], levels, layers) =
            texture.map_or(([SIZE, SIZE, 1], 1, 1), |texture| (texture.size(0), Texture::LEVELS, texture.layers()));
        let (ty, view_type, flags) = match texture {
            Some(Texture::Array) => (Type::TYPE_2D, View::TYPE_2D_ARRAY, Default::default()),
            Some(Texture::Cube) => (Type::TYPE_2D, View::CUBE, vk::ImageCreateFlags::CUBE_COMPATIBLE),
            Some(Texture::Volume) => (Type::TYPE_3D, View::TYPE_3D, Default::default()),
            _ => (Type::TYPE_2D, View::TYPE_2D, Default::default()),
        };
        let usage = match (texture, format) {
            (Some(_), _) => Usage::SAMPLED | Usage::TRANSFER_DST,
            (None, DEPTH) => Usage::DEPTH_STENCIL_ATTACHMENT,
            (None, _) => Usage::COLOR_ATTACHMENT | Usage::TRANSFER_SRC,
        };
        let shape = vk::ImageCreateInfo::default().flags(flags).image_type(ty).format(format).extent(vk::Extent3D {
            width,
            height,
            depth,
        });
        let wanted = shape.mip_levels(levels).array_layers(layers).samples(vk::SampleCountFlags::TYPE_1).usage(usage);
        let all =
            vk::ImageSubresourceRange::default().aspect_mask(aspect(format)).level_count(levels).layer_count(layers);
        unsafe {
            let image = self.device.create_image(&wanted, None)?;
            self.device.bind_image_memory(
                image,
                self.allocate(self.device.get_image_memory_requirements(image).size)?,
                0,
            )?;
            self.barrier(
                commands,
                &[vk::ImageMemoryBarrier::default().image(image).new_layout(GENERAL).subresource_range(all)],
            );
            let view = vk::ImageViewCreateInfo::default()
                .image(image)
                .view_type(view_type)
                .format(format)
                .subresource_range(all);
            Ok((image, self.device.create_image_view(&view, None)?))
        }
    }

    fn sampler(&self, case: &Case) -> Result<vk::Sampler> {
        let is_linear = i32::from(case.filter == "linear");
        let (filter, mipmap) = (vk::Filter::from_raw(is_linear), vk::SamplerMipmapMode::from_raw(is_linear));
        let wrap =
            ["repeat", "mirror", "clamp", "border"].iter().position(|&name| name == case.wrap).ok_or("no such wrap")?;
        let wrap = vk::SamplerAddressMode::from_raw(wrap as i32);
        let filtered =
            vk::SamplerCreateInfo::default().mag_filter(filter).min_filter(filter).mipmap_mode(mipmap).max_lod(1000.0);
        let wrapped = filtered.address_mode_u(wrap).address_mode_v(wrap).address_mode_w(wrap);
        let wanted = wrapped.compare_enable(case.texture == Texture::Depth).compare_op(vk::CompareOp::LESS_OR_EQUAL);
        Ok(unsafe { self.device.create_sampler(&wanted, None) }?)
    }

    /// Uploads the case's texture and binds it.
    fn bind_texture(&self, commands: vk::CommandBuffer, case: &Case) -> Result<vk::PipelineLayout> {
        let (device, texture, kind) = (&self.device, case.texture, vk::DescriptorType::COMBINED_IMAGE_SAMPLER);
        let format = if texture == Texture::Depth { DEPTH } else { COLOR };
        let (image, view) = self.image(commands, format, Some(texture))?;
        unsafe {
            for level in 0..Texture::LEVELS {
                let region = whole_level(format, level, texture.layers(), texture.size(level));
                device.cmd_copy_buffer_to_image(
                    commands,
                    self.buffer(&texture.level(level))?.0,
                    image,
                    GENERAL,
                    &region,
                );
            }
            let binding = [vk::DescriptorSetLayoutBinding::default()
                .descriptor_type(kind)
                .descriptor_count(1)
                .stage_flags(vk::ShaderStageFlags::FRAGMENT)];
            let layouts = [device.create_descriptor_set_layout(
                &vk::DescriptorSetLayoutCreateInfo::default().bindings(&binding),
                None,
            )?];
            let sizes = [vk::DescriptorPoolSize { ty: kind, descriptor_count: 1 }];
            let pool = device.create_descriptor_pool(
                &vk::DescriptorPoolCreateInfo::default().max_sets(1).pool_sizes(&sizes),
                None,
            )?;
            let sets = device.allocate_descriptor_sets(
                &vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts),
            )?;
            let bound =
                [vk::DescriptorImageInfo { sampler: self.sampler(case)?, image_view: view, image_layout: GENERAL }];
            device.update_descriptor_sets(
                &[vk::WriteDescriptorSet::default().dst_set(sets[0]).descriptor_type(kind).image_info(&bound)],
                &[],
            );
            let layout =
                device.create_pipeline_layout(&vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts), None)?;
            device.cmd_bind_descriptor_sets(commands, vk::PipelineBindPoint::GRAPHICS, layout, 0, &sets, &[]);
            Ok(layout)
        }
    }

    fn pipeline(&self, layout: vk::PipelineLayout, [vertex, fragment]: [&[u8]; 2]) -> Result<vk::Pipeline> {
        let stage = |stage, bytes: &[u8]| -> Result<_> {
            let words = ash::util::read_spv(&mut std::io::Cursor::new(bytes))?;
            let module =
                unsafe { self.device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(&words), None) }?;
            Ok(vk::PipelineShaderStageCreateInfo::default().stage(stage).module(module).name(c"main"))
        };
        let stages = [stage(vk::ShaderStageFlags::VERTEX, vertex)?, stage(vk::ShaderStageFlags::FRAGMENT, fragment)?];
        let bindings = [vk::VertexInputBindingDescription::default().stride(12)];
        let attributes = [vk::VertexInputAttributeDescription::default().format(vk::Format::R32G32B32_SFLOAT)];
        let input = vk::PipelineVertexInputStateCreateInfo::default()
            .vertex_binding_descriptions(&bindings)
            .vertex_attribute_descriptions(&attributes);
        let assembly =
            vk::PipelineInputAssemblyStateCreateInfo::default().topology(vk::PrimitiveTopology::TRIANGLE_LIST);
        let viewports = [vk::Viewport::default().width(SIZE as f32).height(SIZE as f32).max_depth(1.0)];
        let viewport = vk::PipelineViewportStateCreateInfo::default().viewports(&viewports).scissors(&[AREA]);
        let raster = vk::PipelineRasterizationStateCreateInfo::default().line_width(1.0);
        let samples =
            vk::PipelineMultisampleStateCreateInfo::default().rasterization_samples(vk::SampleCountFlags::TYPE_1);
        let depth = vk::PipelineDepthStencilStateCreateInfo::default().depth_test_enable(true).depth_write_enable(true);
        let depth = depth.depth_compare_op(vk::CompareOp::LESS_OR_EQUAL);
        let masks = [vk::PipelineColorBlendAttachmentState::default().color_write_mask(vk::ColorComponentFlags::RGBA)];
        let blend = vk::PipelineColorBlendStateCreateInfo::default().attachments(&masks);
        let mut formats = vk::PipelineRenderingCreateInfo::default()
            .color_attachment_formats(&[COLOR])
            .depth_attachment_format(DEPTH);
        let front = vk::GraphicsPipelineCreateInfo::default()
            .stages(&stages)
            .layout(layout)
            .vertex_input_state(&input)
            .input_assembly_state(&assembly);
        let middle = front.viewport_state(&viewport).rasterization_state(&raster).multisample_state(&samples);
        let wanted = middle.depth_stencil_state(&depth).color_blend_state(&blend).push_next(&mut formats);
        let made = unsafe { self.device.create_graphics_pipelines(vk::PipelineCache::null(), &[wanted], None) };
        Ok(made.map_err(|(_, error)| error)?[0])
    }

    /// Red, green, blue and alpha, row by row. `modules` are the vertex and the fragment shader.
    pub fn render(&self, case: &Case, modules: [&[u8]; 2]) -> Result<Vec<u8>> {
        let (device, (positions, indices), bytes) = (&self.device, case.geometry(), (4 * SIZE * SIZE) as usize);
        let (vertex_buffer, _) =
            self.buffer(&positions.iter().flatten().flat_map(|value| value.to_le_bytes()).collect::<Vec<_>>())?;
        let (index_buffer, _) =
            self.buffer(&indices.iter().flat_map(|index| index.to_le_bytes()).collect::<Vec<_>>())?;
        let (picture, mapped) = self.buffer(&vec![0; bytes])?;
        unsafe {
            let pool = device.create_command_pool(&Default::default(), None)?;
            let commands = device.allocate_command_buffers(
                &vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1),
            )?[0];
            device.begin_command_buffer(commands, &Default::default())?;
            let pipeline = self.pipeline(self.bind_texture(commands, case)?, modules)?;
            let ((color, color_view), (_, depth_view)) =
                (self.image(commands, COLOR, None)?, self.image(commands, DEPTH, None)?);
            let cleared =
                vk::RenderingAttachmentInfo::default().image_layout(GENERAL).load_op(vk::AttachmentLoadOp::CLEAR);
            let far = vk::ClearValue { depth_stencil: vk::ClearDepthStencilValue { depth: 1.0, stencil: 0 } };
            let (colors, depth) = ([cleared.image_view(color_view)], cleared.image_view(depth_view).clear_value(far));
            let rendering = vk::RenderingInfo::default()
                .render_area(AREA)
                .layer_count(1)
                .color_attachments(&colors)
                .depth_attachment(&depth);
            device.cmd_begin_rendering(commands, &rendering);
            device.cmd_bind_pipeline(commands, vk::PipelineBindPoint::GRAPHICS, pipeline);
            device.cmd_bind_vertex_buffers(commands, 0, &[vertex_buffer], &[0]);
            device.cmd_bind_index_buffer(commands, index_buffer, 0, vk::IndexType::UINT32);
            device.cmd_draw_indexed(commands, indices.len() as u32, 1, 0, 0, 0);
            device.cmd_end_rendering(commands);
            self.barrier(commands, &[]);
            device.cmd_copy_image_to_buffer(
                commands,
                color,
                GENERAL,
                picture,
                &whole_level(COLOR, 0, 1, [SIZE, SIZE, 1]),
            );
            device.end_command_buffer(commands)?;
            device.queue_submit(
                device.get_device_queue(0, 0),
                &[vk::SubmitInfo::default().command_buffers(&[commands])],
                vk::Fence::null(),
            )?;
            device.device_wait_idle()?;
            Ok(std::slice::from_raw_parts(mapped, bytes).to_vec())
        }
    }
}
