//! Telling whether an object belongs to a device.
//!
//! wgpu 31 refuses an object of another instance. Older majors name an object by a number, which
//! each instance counts for itself, so they may take it for another object of their own. There, a
//! call that is sure to be refused shows the owner, since only the owner's error scopes catch that.

/// Whether `buffer` is mapped or foreign, where wgpu itself would not notice the latter.
pub(crate) fn is_foreign_buffer(device: &wgpu::Device, buffer: &wgpu::Buffer) -> bool {
    goes_elsewhere(device, || buffer.unmap())
}

/// Whether `texture` is foreign, where wgpu itself would not notice.
pub(crate) fn is_foreign_texture(device: &wgpu::Device, texture: &wgpu::Texture) -> bool {
    goes_elsewhere(device, || {
        texture.create_view(&wgpu::TextureViewDescriptor {
            mip_level_count: Some(0),
            ..Default::default()
        });
    })
}

/// Whether `device` fails to catch the error of `invalid_call`. Another device may panic at it.
fn goes_elsewhere(device: &wgpu::Device, invalid_call: impl FnOnce()) -> bool {
    if cfg!(wgpu_since = "31") {
        return false;
    }
    let scope = device.push_error_scope(wgpu::ErrorFilter::Validation);
    let ended = crate::support::panics::catch(invalid_call);
    let caught = pollster::block_on(scope.pop());
    ended.is_err() || caught.is_none()
}
