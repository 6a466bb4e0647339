//! The methods of wgpu's `custom` interfaces that not every major has, or not in the same form.

/// Expands to those methods of one interface. Each arm is used in the proxy's `impl` of it, and its
/// names are looked up there.
macro_rules! methods_that_differ {
    (Adapter) => {
        #[cfg(wgpu_since = "31")]
        fn ray_tracing_invocation_reorder_mode(
            &self,
        ) -> wgpu::wgt::RayTracingInvocationReorderMode {
            self.real.ray_tracing_invocation_reorder_mode()
        }
    };

    (Device) => {
        #[cfg(wgpu_since = "31")]
        fn is_surface_supported(&self, _: &custom::DispatchSurface) -> bool {
            false
        }

        #[cfg(wgpu_since = "31")]
        fn queue(&self) -> custom::DispatchQueue {
            self.queue_handle()
        }

        #[cfg(wgpu_since = "31")]
        fn create_ray_tracing_pipeline(
            &self,
            _: &wgpu::RayTracingPipelineDescriptor<'_>,
        ) -> custom::DispatchRayTracingPipeline {
            no_ray_tracing()
        }
    };

    (Queue) => {
        #[cfg(wgpu_since = "31")]
        fn submit(
            &self,
            commands: &mut dyn Iterator<Item = custom::DispatchCommandBuffer>,
        ) -> Option<u64> {
            self.submit_all(commands)
        }

        #[cfg(not(wgpu_since = "31"))]
        fn submit(&self, commands: &mut dyn Iterator<Item = custom::DispatchCommandBuffer>) -> u64 {
            // These majors give even a refused submission an index.
            self.submit_all(commands).unwrap_or_default()
        }

        #[cfg(wgpu_since = "31")]
        fn write_staging_buffer(
            &self,
            _: &custom::DispatchBuffer,
            _: wgpu::BufferAddress,
            staging: custom::DispatchQueueWriteBuffer,
        ) {
            // The real view is written when it is dropped.
            drop(staging);
        }

        #[cfg(not(wgpu_since = "31"))]
        fn write_staging_buffer(
            &self,
            _: &custom::DispatchBuffer,
            _: wgpu::BufferAddress,
            _: &custom::DispatchQueueWriteBuffer,
        ) {
            // The caller drops it next, and with it the real view, which is written then.
        }

        #[cfg(wgpu_since = "30")]
        fn present(&self, _: &custom::DispatchSurfaceOutputDetail) {
            super::wrapper::no_surfaces()
        }
    };

    (Buffer) => {
        #[cfg(wgpu_since = "30")]
        fn get_mapped_range(
            &self,
            bytes: std::ops::Range<wgpu::BufferAddress>,
        ) -> Result<custom::DispatchBufferMappedRange, wgpu::MapRangeError> {
            // The caller does not say whether it will read or write, so either will do.
            let slice = self.real.slice(bytes.clone());
            if slice.get_mapped_range().is_err() {
                slice.get_mapped_range_mut()?;
            }
            Ok(MappedRange::of(&self.real, bytes))
        }

        #[cfg(not(wgpu_since = "30"))]
        fn get_mapped_range(
            &self,
            bytes: std::ops::Range<wgpu::BufferAddress>,
        ) -> custom::DispatchBufferMappedRange {
            MappedRange::of(&self.real, bytes)
        }

        #[cfg(wgpu_since = "31")]
        fn size(&self) -> wgpu::BufferAddress {
            self.real.size()
        }

        #[cfg(wgpu_since = "31")]
        fn usage(&self) -> wgpu::BufferUsages {
            self.declared_usage()
        }
    };

    (BufferMappedRange) => {
        #[cfg(not(wgpu_since = "31"))]
        fn len(&self) -> usize {
            (self.bytes.end - self.bytes.start) as usize
        }
    };

    (Texture) => {
        #[cfg(wgpu_since = "31")]
        forward! { &self.real;
            fn size() -> wgpu::Extent3d;
            fn mip_level_count() -> u32;
            fn sample_count() -> u32;
            fn dimension() -> wgpu::TextureDimension;
            fn format() -> wgpu::TextureFormat;
            fn usage() -> wgpu::TextureUsages;
            fn texture_binding_view_dimension() -> Option<wgpu::TextureViewDimension>;
        }
    };

    (QuerySet) => {
        #[cfg(wgpu_since = "30")]
        forward! { &self.0; fn destroy(); }

        #[cfg(wgpu_since = "31")]
        forward! { &self.0;
            fn ty() -> wgpu::QueryType;
            fn count() -> u32;
        }
    };

    (ComputePipeline) => {
        #[cfg(wgpu_since = "31")]
        forward! { &self.real; fn get_subgroup_size() -> Option<u32>; }
    };

    (CommandEncoder) => {
        #[cfg(wgpu_since = "31")]
        fn begin_ray_tracing_pass(
            &self,
            _: &wgpu::RayTracingPassDescriptor<'_>,
        ) -> custom::DispatchRayTracingPass {
            no_ray_tracing()
        }
    };

    (ComputePass) => {
        #[cfg(wgpu_since = "30")]
        fn transition_resources<'a>(
            &mut self,
            buffers: &mut dyn Iterator<Item = wgpu::BufferTransition<&'a custom::DispatchBuffer>>,
            views: &mut dyn Iterator<
                Item = wgpu::TextureTransition<&'a custom::DispatchTextureView>,
            >,
        ) {
            let buffers: Vec<_> = buffers.map(super::descriptors::buffer_transition).collect();
            let views: Vec<_> = views.map(super::descriptors::texture_transition).collect();
            self.each(|pass| {
                pass.transition_resources(buffers.iter().cloned(), views.iter().cloned())
            });
        }
    };

    (RenderPass) => {
        #[cfg(wgpu_since = "30")]
        fn set_vertex_buffer(
            &mut self,
            slot: u32,
            buffer: Option<&custom::DispatchBuffer>,
            offset: wgpu::BufferAddress,
            size: Option<RangeSize>,
        ) {
            let slice = buffer.map(|buffer| slice_of(buffer, offset, size));
            self.each(|pass| pass.set_vertex_buffer(slot, slice));
        }

        #[cfg(not(wgpu_since = "30"))]
        fn set_vertex_buffer(
            &mut self,
            slot: u32,
            buffer: &custom::DispatchBuffer,
            offset: wgpu::BufferAddress,
            size: Option<RangeSize>,
        ) {
            self.each(|pass| pass.set_vertex_buffer(slot, slice_of(buffer, offset, size)));
        }
    };

    (RenderBundleEncoder) => {
        #[cfg(wgpu_since = "30")]
        fn set_vertex_buffer(
            &mut self,
            slot: u32,
            buffer: Option<&custom::DispatchBuffer>,
            offset: wgpu::BufferAddress,
            size: Option<RangeSize>,
        ) {
            self.record(buffer.cloned(), move |buffer, encoder| {
                let slice = buffer.as_ref().map(|buffer| slice_of(buffer, offset, size));
                encoder.set_vertex_buffer(slot, slice);
            });
        }

        #[cfg(not(wgpu_since = "30"))]
        fn set_vertex_buffer(
            &mut self,
            slot: u32,
            buffer: &custom::DispatchBuffer,
            offset: wgpu::BufferAddress,
            size: Option<RangeSize>,
        ) {
            self.record(buffer.clone(), move |buffer, encoder| {
                encoder.set_vertex_buffer(slot, slice_of(buffer, offset, size));
            });
        }

        #[cfg(wgpu_since = "30")]
        fn finish_boxed(
            self: Box<Self>,
            descriptor: &wgpu::RenderBundleDescriptor<'_>,
        ) -> custom::DispatchRenderBundle {
            (*self).finish(descriptor)
        }

        #[cfg(wgpu_since = "31")]
        fn insert_debug_marker(&mut self, label: &str) {
            self.record(label.to_owned(), |label, encoder| {
                encoder.insert_debug_marker(label)
            });
        }

        #[cfg(wgpu_since = "31")]
        fn push_debug_group(&mut self, label: &str) {
            self.record(label.to_owned(), |label, encoder| {
                encoder.push_debug_group(label)
            });
        }

        #[cfg(wgpu_since = "31")]
        fn pop_debug_group(&mut self) {
            self.record((), |(), encoder| encoder.pop_debug_group());
        }
    };
}

pub(crate) use methods_that_differ;
