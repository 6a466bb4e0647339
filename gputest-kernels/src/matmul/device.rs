//! What a product asks of a device, and the path that it takes there.

use gputest_runtime::prelude::*;
use wgpu::{CooperativeScalarType as Scalar, Features};

use super::plan::{Pass, Plan};
use super::product::MulMat;
use super::tiling::{Matrices, Path, Tiling};
use crate::tensor;

const COOPERATIVE: Features = Features::EXPERIMENTAL_COOPERATIVE_MATRIX
    .union(Features::SHADER_F16)
    .union(Features::SUBGROUP);

/// The sides of the square matrices that WGSL has, the best first.
const SIDES: [usize; 2] = [16, 8];

fn matrices(gpu: &Gpu) -> Option<Matrices> {
    let offers = |side: usize| {
        gpu.cooperative_matrices().iter().any(|shape| {
            [shape.m_size, shape.n_size, shape.k_size] == [side as u32; 3]
                && (shape.ab_type, shape.cr_type) == (Scalar::F16, Scalar::F32)
        })
    };
    let side = SIDES
        .into_iter()
        .find(|&side| gpu.has(COOPERATIVE) && offers(side))?;
    Some(Matrices {
        side,
        subgroup_width: *gpu.subgroup_sizes().end() as usize,
    })
}

impl MulMat {
    /// What it needs on one path, or on whichever a device offers.
    pub fn requirements(&self, path: Option<Path>) -> Requirements {
        self.validate();
        let rounds = path == Some(Path::Cooperative);
        assert!(
            !rounds || self.type_a.may_round(),
            "this path takes an A in f16, or quantized"
        );
        let [a, b] = self.operands().map(|operand| operand.words());
        let portable = Path::preferred(self, false);
        let possible = path.map_or([portable, Path::preferred(self, true)], |path| [path; 2]);
        let tilings = possible.map(|path| match path {
            Path::Cooperative => SIDES.map(|side| {
                Tiling::cooperative(
                    self,
                    Matrices {
                        side,
                        subgroup_width: 32,
                    },
                )
            }),
            _ => [Tiling::portable(self, path); 2],
        });
        let plans = Vec::from_iter(
            tilings
                .as_flattened()
                .iter()
                .map(|tiling| Plan::new(self, tiling)),
        );
        let room = |pass: fn(&Plan) -> Option<Pass>| {
            plans
                .iter()
                .filter_map(pass)
                .map(|pass| pass.words)
                .max()
                .unwrap_or(1)
        };
        let words = [
            a,
            b,
            self.output().stored,
            room(|plan| plan.pack),
            room(|plan| plan.gather),
        ];
        let buffers = tensor::requirements(&words.map(tensor::words));
        match (path, possible[1]) {
            (Some(_), Path::Cooperative) => buffers.requires(COOPERATIVE),
            (None, Path::Cooperative) => buffers.optional(COOPERATIVE),
            _ => buffers,
        }
    }

    pub(super) fn tiling(&self, gpu: &Gpu, path: Option<Path>) -> Tiling {
        let matrices = matrices(gpu);
        match (
            path.unwrap_or(Path::preferred(self, matrices.is_some())),
            matrices,
        ) {
            (Path::Cooperative, Some(matrices)) => Tiling::cooperative(self, matrices),
            (Path::Cooperative, None) => {
                panic!("the device has no square f16 matrices with sums in f32")
            }
            (path, _) => Tiling::portable(self, path),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::matmul::format::Format;

    #[test]
    fn senseless_products_are_refused() {
        let sound = MulMat {
            type_a: Format::Q8_0,
            ..MulMat::plain(2, 2, 64)
        };
        let refused = |case: MulMat| std::panic::catch_unwind(|| case.requirements(None)).is_err();
        assert!(
            !refused(sound)
                && !refused(MulMat {
                    k: 1 << 17,
                    ..sound
                })
        );
        for case in [
            MulMat {
                type_b: Format::Q8_0,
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
            assert!(refused(case), "{case:?}");
        }
    }

    #[test]
    fn a_view_of_a_must_fit_and_a_range_must_hold_values() {
        // Rows of 68 bytes.
        let plain = MulMat {
            type_a: Format::Q8_0,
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
        let refusal = |case: MulMat| {
            let panic = std::panic::catch_unwind(|| case.requirements(None)).err()?;
            let literal = panic.downcast_ref::<&str>().map(|&text| text.to_owned());
            literal.or(panic.downcast_ref::<String>().cloned())
        };
        assert_eq!(
            [view, longer_rows, overlap].map(refusal),
            [None, None, None]
        );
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
                    type_a: Format::F32,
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
