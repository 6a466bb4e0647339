// Between an f16 and its bits.

fn _soft_of_f16(x: f16) -> _Soft { return _soft_unpack(bitcast<u32>(vec2(x, 0h)), _SOFT_F16); }
fn _soft_to_f16(x: _Soft) -> f16 { return bitcast<vec2<f16>>(_soft_pack(x, _SOFT_F16)).x; }
