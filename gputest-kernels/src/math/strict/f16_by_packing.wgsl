// Between an f16 and its bits, where `bitcast` cannot. Every f16 is an f32 too, so nothing is rounded.

fn _soft_of_f16(x: f16) -> _Soft { return _soft_unpack(pack2x16float(vec2(f32(x), 0.0)), _SOFT_F16); }
fn _soft_to_f16(x: _Soft) -> f16 { return f16(unpack2x16float(_soft_pack(x, _SOFT_F16)).x); }
