// For the readers that keep nothing in workgroup memory.

fn a_prepare(lane: u32) {}
