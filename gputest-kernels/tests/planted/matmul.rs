//! Faults in the kernels of `MUL_MAT`.

use gputest_kernels::__private::{ElementType, MulMat, MulMatCheck, OVERFLOWS_F16, Path};
use gputest_runtime::Warning;
use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::plant::{Edit, catches};

#[derive(Clone, Copy, Param, EnumIter)]
enum Fault {
    WholeRoundsOnly,
    InterleavedBroadcast,
    DenseRows,
    OverlapIgnored,
    OneCopySummed,
    ShortOperands,
    NibblesInOrder,
    UnsignedBytes,
    ShortGroupScales,
    UnsignedGroupScales,
    SplitsOverlap,
    TransposedMatrix,
    SpareRowsIgnored,
    PadIgnored,
    PadOnBothBatchAxes,
    OffsetIgnored,
    OffsetInWholeWords,
    Bf16ReadAsF16,
    RangeOfBAssumed,
}

impl Fault {
    /// The check that must catch the fault, and the edit that plants it.
    fn plant(self) -> (MulMatCheck, Edit<'static>) {
        let mat_vec = |type_a| MulMat {
            type_a,
            ..MulMat::plain(5, 1, 1536)
        };
        let batched = MulMat {
            bs: [3, 2],
            nr: [2, 2],
            v: 1,
            ..mat_vec(ElementType::F32)
        };
        // Matrices of 7 rows and 4 elements, and 3 times 8 rows on the second batch axis.
        let padded = MulMat {
            bs: [3, 2],
            m_v: 7,
            pad: 16,
            offset_a: 32,
            ..mat_vec(ElementType::F32)
        };
        let batch_strides = "args.a_strides.zw";
        let on_vector_path =
            |product, from, to| (MulMatCheck::on_path(product, Path::Vector), (from, to));
        match self {
            Self::WholeRoundsOnly => on_vector_path(
                MulMat::plain(5, 1, 2304),
                "piece < args.pieces;",
                "piece < args.pieces / THREADS * THREADS;",
            ),
            Self::InterleavedBroadcast => on_vector_path(
                batched,
                "batch / args.repeats",
                "batch % (args.shape.zw / args.repeats)",
            ),
            Self::DenseRows => on_vector_path(batched, "args.a_strides.y", "args.k"),
            Self::OverlapIgnored => on_vector_path(
                MulMat {
                    src_overlap: true,
                    ..batched
                },
                "args.b_offset",
                "0u",
            ),
            Self::OneCopySummed => on_vector_path(
                MulMat { o: 3, ..batched },
                "layer < args.jobs.w",
                "layer < 1u",
            ),
            // This keeps f16's 11 bits, which the integers survive.
            Self::ShortOperands => on_vector_path(
                MulMat::plain(5, 1, 40),
                "bitcast<vec4<f32>>(vector)",
                "bitcast<vec4<f32>>(vector & vec4(0xffffe000u))",
            ),
            Self::NibblesInOrder => {
                on_vector_path(mat_vec(ElementType::Q4_0), "q / 2u + q % 2u * 4u", "q")
            }
            Self::UnsignedBytes => on_vector_path(mat_vec(ElementType::Q8_0), " ^ 0x80808080u", ""),
            // The integers' scales are too small to show this.
            Self::ShortGroupScales => {
                on_vector_path(mat_vec(ElementType::Q4_K), "0x30303030u", "0u")
            }
            Self::UnsignedGroupScales => {
                on_vector_path(mat_vec(ElementType::Q6_K), "f32(group)", "f32(group & 255)")
            }
            Self::SplitsOverlap => {
                let edit = (
                    "* args.steps / args.splits",
                    "* args.steps / args.splits + vec2(0u, 1u)",
                );
                let case = MulMatCheck::on_path(mat_vec(ElementType::F32), Path::Tiled);
                (case, edit)
            }
            Self::TransposedMatrix => {
                let case = MulMatCheck::on_path(mat_vec(ElementType::F16), Path::Cooperative);
                (case, ("coopLoad<Right>", "coopLoadT<Right>"))
            }
            Self::SpareRowsIgnored => on_vector_path(
                MulMat {
                    pad: 0,
                    offset_a: 0,
                    ..padded
                },
                batch_strides,
                "vec2(5u, 15u) * args.k",
            ),
            Self::PadIgnored => {
                on_vector_path(padded, batch_strides, "vec2(7u * args.k, args.a_strides.w)")
            }
            Self::PadOnBothBatchAxes => {
                on_vector_path(padded, batch_strides, "vec2(1u, 3u) * args.a_strides.z")
            }
            Self::OffsetIgnored => on_vector_path(padded, "args.a_offset", "0u"),
            Self::OffsetInWholeWords => on_vector_path(
                MulMat {
                    k_v: 1792,
                    offset_a: 6,
                    ..mat_vec(ElementType::Q4_K)
                },
                "row % 2u == 0u",
                "true",
            ),
            Self::Bf16ReadAsF16 => on_vector_path(
                MulMat {
                    type_b: ElementType::BF16,
                    ..mat_vec(ElementType::F32)
                },
                "words.y, B_FORMAT",
                "words.y, F16",
            ),
            // This is right for every value that B has without `src1`.
            Self::RangeOfBAssumed => on_vector_path(
                MulMat {
                    src1: [0.0, 8.0],
                    ..mat_vec(ElementType::F32)
                },
                "b[row / 4u + place]",
                "min(b[row / 4u + place], vec4(4.0))",
            ),
        }
    }
}

#[gputest(
    name("PLANTED_MUL_MAT"),
    fault = Fault::iter(),
    category("smoke", if matches!(fault, Fault::WholeRoundsOnly | Fault::ShortOperands)),
    category("extended"),
    requires_with(|fault: Fault| {
        let (case, _) = fault.plant();
        case.requirements()
    }),
)]
fn mul_mat(gpu: &Gpu, fault: Fault) {
    let (case, edit) = fault.plant();
    catches(gpu, &case.wgsl(gpu), edit, |gpu, wgsl| {
        case.check(gpu, wgsl)
    });
}

/// The least that can go wrong in a long product.
#[derive(Clone, Copy, Param, EnumIter)]
enum Slip {
    OneTermDropped,
    OneElementOff,
}

fn long_product(type_a: ElementType, m: usize, n: usize) -> MulMatCheck {
    MulMatCheck::on_best_path(MulMat {
        type_a,
        ..MulMat::plain(m, n, 14_336)
    })
}

/// The bound on reals is wider than any one term here, so it is the integers that must catch these.
#[gputest(
    name("PLANTED_MUL_MAT_SLIP"),
    slip = Slip::iter(),
    type_a = [ElementType::F16, ElementType::Q8_0],
    m = [5, 4096],
    n = [if m == 5 { 3 } else { 512 }],
    category("smoke", if m == 5 && type_a == ElementType::F16),
    category("exhaustive", if m > 5),
    requires_with(|_, type_a, m, n| long_product(type_a, m, n).requirements()),
)]
fn slip(gpu: &Gpu, slip: Slip, type_a: ElementType, m: usize, n: usize) {
    gpu.waive(
        Warning::WeakCheck,
        "it shows that the bound on reals alone lets the slip pass",
    );
    let case = long_product(type_a, m, n);
    let wgsl = case.wgsl(gpu);
    let faulty = match slip {
        // This drops the last term of each sum with B's first row.
        Slip::OneTermDropped => {
            wgsl.replace("fn b_quad(", "fn whole_quad(")
                + "fn b_quad(row: u32, place: u32) -> vec4<f32> {
                let kept = f32(row != 0u || place != args.k / 4u - 1u);
                return whole_quad(row, place) * vec4(1.0, 1.0, 1.0, kept);
            }"
        }
        // `multiply` writes the output, or else `gather` does, so both stores are changed.
        Slip::OneElementOff => wgsl
            .replace(
                "] = sum;",
                "] = sum + f32(args.jobs.w == 1u && sum_index(job, at) == 4u);",
            )
            .replace(
                "] = totals[i];",
                "] = totals[i] + f32(at.y == 0u && first == 4u && i == 0u);",
            ),
    };
    case.check_reals(gpu, &faulty);
    let replace_whole_kernel = (wgsl.as_str(), faulty.as_str());
    catches(gpu, &wgsl, replace_whole_kernel, |gpu, wgsl| {
        case.check(gpu, wgsl)
    });
}

#[gputest(name("PLANTED_MUL_MAT_F32_SUM"), category("smoke"))]
fn f16_accumulator(gpu: &Gpu) {
    // This path adds an element's terms in order.
    let case = MulMatCheck::on_path(OVERFLOWS_F16, Path::Tiled);
    // What an overflow gives is up to the device, so this sum stops at f16's largest value.
    let pair = "fma(p.y, q.y, fma(p.x, q.x, sum))";
    let capped = format!("min({pair}, 65504.0)");
    catches(gpu, &case.wgsl(gpu), (pair, &capped), |gpu, wgsl| {
        case.check_f32_sum(gpu, wgsl)
    });
}
