//! What a product asks of a device, and the path that it takes there.

use gputest_runtime::prelude::*;
use wgpu::{CooperativeScalarType, Features};

use super::plan::ProductDispatches;
use super::product::MulMat;
use super::tiling::{Matrices, Path, Tiling};
use super::validate::validate;
use crate::tensor;

const COOPERATIVE: Features = Features::EXPERIMENTAL_COOPERATIVE_MATRIX
    .union(Features::SHADER_F16)
    .union(Features::SUBGROUP);

/// The sides of the square matrices that WGSL has, the best first.
const SIDES: [usize; 2] = [16, 8];

/// The best cooperative matrices that the device has, if it has any that the kernel can use.
fn best_matrices(gpu: &Gpu) -> Option<Matrices> {
    if !gpu.has(COOPERATIVE) {
        return None;
    }
    let side = SIDES.into_iter().find(|&side| has_matrices_of(gpu, side))?;
    let subgroup_width = *gpu.subgroup_sizes().end() as usize;
    Some(Matrices {
        side,
        subgroup_width,
    })
}

fn has_matrices_of(gpu: &Gpu, side: usize) -> bool {
    gpu.cooperative_matrices().iter().any(|offered| {
        [offered.m_size, offered.n_size, offered.k_size] == [side as u32; 3]
            && offered.ab_type == CooperativeScalarType::F16
            && offered.cr_type == CooperativeScalarType::F32
    })
}

/// How the product is cut up on this device: for `path`, or without one for the best path.
pub fn tiling(gpu: &Gpu, product: &MulMat, path: Option<Path>) -> Tiling {
    let matrices = best_matrices(gpu);
    let preferred = Path::preferred(product, matrices.is_some());
    match path.unwrap_or(preferred) {
        Path::Vector => Tiling::vector(product),
        Path::Tiled => Tiling::tiled(product),
        Path::Cooperative => {
            let Some(matrices) = matrices else {
                panic!("the device has no square f16 matrices with sums in f32");
            };
            Tiling::cooperative(product, matrices)
        }
    }
}

/// What the product needs on `path`, or without one on whichever path a device offers.
///
/// Panics at parameters that make no sense.
pub fn requirements(product: &MulMat, path: Option<Path>) -> Requirements {
    validate(product);
    if path == Some(Path::Cooperative) {
        assert!(
            product.may_round_to_f16(),
            "the cooperative path rounds to f16, so type_a must be f16 or a quantized type"
        );
    }
    // No device is known yet, so the buffers must suit one with matrices and one without.
    let possible_paths = match path {
        Some(path) => vec![path],
        None => vec![
            Path::preferred(product, false),
            Path::preferred(product, true),
        ],
    };
    let words = buffer_words(product, &possible_paths);
    let buffers = tensor::requirements(&words.map(tensor::words));
    if path == Some(Path::Cooperative) {
        buffers.requires(COOPERATIVE)
    } else if possible_paths.contains(&Path::Cooperative) {
        buffers.optional(COOPERATIVE)
    } else {
        buffers
    }
}

/// The most words that each buffer of the product has, on any of `paths`.
fn buffer_words(product: &MulMat, paths: &[Path]) -> [usize; 5] {
    let [a, b] = product.operands();
    let mut pack_words = 1;
    let mut gather_words = 1;
    for tiling in possible_tilings(product, paths) {
        let dispatches = ProductDispatches::new(product, &tiling);
        if let Some(pack) = dispatches.pack {
            pack_words = pack.words.max(pack_words);
        }
        if let Some(gather) = dispatches.gather {
            gather_words = gather.words.max(gather_words);
        }
    }
    let output_words = product.output().len();
    [a.words(), b.words(), output_words, pack_words, gather_words]
}

fn possible_tilings(product: &MulMat, paths: &[Path]) -> Vec<Tiling> {
    let mut tilings = Vec::new();
    for path in paths {
        match path {
            Path::Vector => tilings.push(Tiling::vector(product)),
            Path::Tiled => tilings.push(Tiling::tiled(product)),
            Path::Cooperative => {
                for side in SIDES {
                    // Any width will do, since the size of no buffer depends on it.
                    let matrices = Matrices {
                        side,
                        subgroup_width: 32,
                    };
                    tilings.push(Tiling::cooperative(product, matrices));
                }
            }
        }
    }
    tilings
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::tensor::ElementType;

    /// The message with which the product is refused, if it is.
    fn refusal(product: MulMat) -> Option<String> {
        let panic = std::panic::catch_unwind(|| requirements(&product, None)).err()?;
        // A panic carries a `&str` if its message is a literal, and otherwise a `String`.
        if let Some(literal) = panic.downcast_ref::<&str>() {
            return Some(literal.to_string());
        }
        let message = panic
            .downcast_ref::<String>()
            .expect("a panic has a message");
        Some(message.clone())
    }

    #[test]
    fn senseless_products_are_refused() {
        let sound = MulMat {
            type_a: ElementType::Q8_0,
            ..MulMat::plain(2, 2, 64)
        };
        let longest = MulMat {
            k: 1 << 17,
            ..sound
        };
        assert_eq!(refusal(sound), None);
        assert_eq!(refusal(longest), None);
        for case in [
            MulMat {
                type_b: ElementType::Q8_0,
                ..sound
            },
            MulMat { k: 48, ..sound },
            MulMat { k: 0, ..sound },
            MulMat {
                k: 1 << 17,
                o: 2,
                ..sound
            },
            MulMat { k_v: 32, ..sound },
            MulMat {
                k_v: 128,
                v: 1,
                ..sound
            },
            MulMat {
                v: usize::MAX,
                ..sound
            },
            MulMat { o: 0, ..sound },
            MulMat {
                m: usize::MAX,
                ..sound
            },
            MulMat {
                nr: [0, 1],
                ..sound
            },
            MulMat {
                per: [1, 0, 2, 3],
                ..sound
            },
            MulMat {
                src_overlap: true,
                ..sound
            },
        ] {
            assert!(refusal(case).is_some(), "{case:?}");
        }
    }

    #[test]
    fn a_view_of_a_must_fit_and_a_range_must_hold_values() {
        // Each row is two blocks, which are 68 bytes.
        let plain = MulMat {
            type_a: ElementType::Q8_0,
            ..MulMat::plain(2, 2, 64)
        };
        let view = MulMat {
            m_v: 4,
            pad: 66,
            offset_a: 136,
            ..plain
        };
        let longer_rows = MulMat {
            k_v: 96,
            offset_a: 34,
            ..view
        };
        let overlap = MulMat {
            src_overlap: true,
            ..MulMat::plain(2, 2, 64)
        };
        for accepted in [view, longer_rows, overlap] {
            assert_eq!(refusal(accepted), None);
        }
        for (case, words) in [
            (MulMat { m_v: 1, ..plain }, "at least m"),
            (
                MulMat {
                    m_v: usize::MAX,
                    ..view
                },
                "2^30",
            ),
            (
                MulMat {
                    k_v: usize::MAX - 31,
                    ..view
                },
                "2^30",
            ),
            (MulMat { pad: 2, ..plain }, "needs m_v"),
            (MulMat { pad: 68, ..view }, "of 68 bytes"),
            (MulMat { pad: 1, ..view }, "multiples of 2"),
            (
                MulMat {
                    offset_a: 2,
                    type_a: ElementType::F32,
                    ..view
                },
                "multiples of 4",
            ),
            (
                MulMat {
                    offset_a: 2,
                    ..plain
                },
                "at most 0,",
            ),
            (
                MulMat {
                    offset_a: 138,
                    ..view
                },
                "at most 136,",
            ),
            (
                MulMat {
                    offset_a: 36,
                    ..longer_rows
                },
                "at most 34,",
            ),
            (
                MulMat {
                    per: [0, 2, 1, 3],
                    ..view
                },
                "need per",
            ),
            (MulMat { m_v: 4, ..overlap }, "src_overlap=0"),
            (
                MulMat {
                    weights: true,
                    ..overlap
                },
                "choose one",
            ),
            (
                MulMat {
                    src1: [1.0, 0.0],
                    ..plain
                },
                "src1 must",
            ),
            (
                MulMat {
                    src1: [0.0, f32::NAN],
                    ..plain
                },
                "src1 must",
            ),
            (
                MulMat {
                    src1: [0.0, 1e6],
                    ..plain
                },
                "src1 must",
            ),
        ] {
            let message = refusal(case);
            assert!(
                message.as_ref().is_some_and(|text| text.contains(words)),
                "{case:?}: {message:?}"
            );
        }
    }
}
