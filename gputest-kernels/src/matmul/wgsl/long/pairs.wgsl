// For blocks of 256 values in which a byte holds values that are 32 apart. A piece is 16 bytes, and
// two neighbouring fields of each. So a word gives two quads, of different groups.

fn a_place(piece: u32, q: u32) -> u32 {
    return piece / 2u * 16u + piece % 2u * 4u + q / 2u + q % 2u * 8u;
}

fn a_scale(bits: Piece) -> f32 {
    return 1.0;
}
