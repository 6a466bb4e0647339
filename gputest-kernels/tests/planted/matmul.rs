use gputest_kernels::__private::{Format, MulMat, Path};
use gputest_runtime::Warning;
use gputest_runtime::prelude::*;

use crate::listed::listed;
use crate::plant::{Edit, catches};

listed! {
    #[derive(Clone, Copy, Param)]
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
}

impl Fault {
    fn plant(self) -> (Path, MulMat, Edit<'static>) {
        let row = |type_a| MulMat {
            type_a,
            ..MulMat::plain(5, 1, 1536)
        };
        let batched = MulMat {
            bs: [3, 2],
            nr: [2, 2],
            v: 1,
            ..row(Format::F32)
        };
        // Matrices of 7 rows and 4 elements, and 3 times 8 rows on the second batch axis.
        let padded = MulMat {
            bs: [3, 2],
            m_v: 7,
            pad: 16,
            offset_a: 32,
            ..row(Format::F32)
        };
        let batch_strides = "args.a_strides.zw";
        let vector = |product, from, to| (Path::Vector, product, (from, to));
        match self {
            Self::WholeRoundsOnly => vector(
                MulMat::plain(5, 1, 2304),
                "piece < args.pieces;",
                "piece < args.pieces / THREADS * THREADS;",
            ),
            Self::InterleavedBroadcast => vector(
                batched,
                "batch / args.repeats",
                "batch % (args.shape.zw / args.repeats)",
            ),
            Self::DenseRows => vector(batched, "args.a_strides.y", "args.k"),
            Self::OverlapIgnored => vector(
                MulMat {
                    src_overlap: true,
                    ..batched
                },
                "args.b_offset",
                "0u",
            ),
            Self::OneCopySummed => vector(
                MulMat { o: 3, ..batched },
                "layer < args.jobs.w",
                "layer < 1u",
            ),
            // Keeps f16's 11 bits, which the integers survive.
            Self::ShortOperands => vector(
                MulMat::plain(5, 1, 40),
                "bitcast<vec4<f32>>(vector)",
                "bitcast<vec4<f32>>(vector & vec4(0xffffe000u))",
            ),
            Self::NibblesInOrder => vector(row(Format::Q4_0), "q / 2u + q % 2u * 4u", "q"),
            Self::UnsignedBytes => vector(row(Format::Q8_0), " ^ 0x80808080u", ""),
            // The integers' scales are too small to show this.
            Self::ShortGroupScales => vector(row(Format::Q4K), "0x30303030u", "0u"),
            Self::UnsignedGroupScales => vector(row(Format::Q6K), "f32(group)", "f32(group & 255)"),
            Self::SplitsOverlap => {
                let edit = (
                    "* args.steps / args.splits",
                    "* args.steps / args.splits + vec2(0u, 1u)",
                );
                (Path::Tiled, row(Format::F32), edit)
            }
            Self::TransposedMatrix => (
                Path::Cooperative,
                row(Format::F16),
                ("coopLoad<Right>", "coopLoadT<Right>"),
            ),
            Self::SpareRowsIgnored => vector(
                MulMat {
                    pad: 0,
                    offset_a: 0,
                    ..padded
                },
                batch_strides,
                "vec2(5u, 15u) * args.k",
            ),
            Self::PadIgnored => {
                vector(padded, batch_strides, "vec2(7u * args.k, args.a_strides.w)")
            }
            Self::PadOnBothBatchAxes => {
                vector(padded, batch_strides, "vec2(1u, 3u) * args.a_strides.z")
            }
            Self::OffsetIgnored => vector(padded, "args.a_offset", "0u"),
            Self::OffsetInWholeWords => vector(
                MulMat {
                    k_v: 1792,
                    offset_a: 6,
                    ..row(Format::Q4K)
                },
                "row % 2u == 0u",
                "true",
            ),
            Self::Bf16ReadAsF16 => vector(
                MulMat {
                    type_b: Format::Bf16,
                    ..row(Format::F32)
                },
                "words.y, B_FORMAT",
                "words.y, F16",
            ),
            // Right for every value that B has without `src1`.
            Self::RangeOfBAssumed => vector(
                MulMat {
                    src1: [0.0, 8.0],
                    ..row(Format::F32)
                },
                "b[row / 4u + place]",
                "min(b[row / 4u + place], vec4(4.0))",
            ),
        }
    }
}

#[gputest(
    name("PLANTED_MUL_MAT"),
    fault = Fault::ALL,
    category("smoke", if matches!(fault, Fault::WholeRoundsOnly | Fault::ShortOperands)),
    category("extended"),
    requires_with(|fault: Fault| {
        let (path, product, _) = fault.plant();
        product.requirements(Some(path))
    }),
)]
fn mul_mat(gpu: &Gpu, fault: Fault) {
    let (path, product, edit) = fault.plant();
    let path = Some(path);
    catches(gpu, &product.wgsl(gpu, path), edit, |gpu, wgsl| {
        product.check(gpu, path, wgsl)
    });
}

listed! {
    /// The least that can go wrong in a long product.
    #[derive(Clone, Copy, Param)]
    enum Slip {
        OneTermDropped,
        OneElementOff,
    }
}

fn long(type_a: Format, m: usize, n: usize) -> MulMat {
    MulMat {
        type_a,
        ..MulMat::plain(m, n, 14_336)
    }
}

/// The bound on reals is wider than any one term here, so it is the integers that must catch these.
#[gputest(
    name("PLANTED_MUL_MAT_SLIP"),
    slip = Slip::ALL,
    type_a = [Format::F16, Format::Q8_0],
    m = [5, 4096],
    n = [if m == 5 { 3 } else { 512 }],
    category("smoke", if m == 5 && type_a == Format::F16),
    category("exhaustive", if m > 5),
    requires_with(|_, type_a, m, n| long(type_a, m, n).requirements(None)),
)]
fn slip(gpu: &Gpu, slip: Slip, type_a: Format, m: usize, n: usize) {
    gpu.waive(
        Warning::WeakCheck,
        "it shows that the bound on reals alone lets the slip pass",
    );
    let product = long(type_a, m, n);
    let wgsl = product.wgsl(gpu, None);
    let faulty = match slip {
        // The last term of each sum with B's first row.
        Slip::OneTermDropped => {
            wgsl.replace("fn b_quad(", "fn whole_quad(")
                + "fn b_quad(row: u32, place: u32) -> vec4<f32> {
                let kept = f32(row != 0u || place != args.k / 4u - 1u);
                return whole_quad(row, place) * vec4(1.0, 1.0, 1.0, kept);
            }"
        }
        // Whichever of the two stores writes the output.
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
    product.check_reals(gpu, None, &faulty);
    catches(gpu, &wgsl, (&wgsl, &faulty), |gpu, wgsl| {
        product.check(gpu, None, wgsl)
    });
}

#[gputest(name("PLANTED_MUL_MAT_F32_SUM"), category("smoke"))]
fn f16_accumulator(gpu: &Gpu) {
    // This path adds an element's terms in order.
    let (product, path) = (MulMat::OVERFLOWS_F16, Some(Path::Tiled));
    // What an overflow gives is up to the device, so this sum stops at f16's largest value.
    let pair = "fma(p.y, q.y, fma(p.x, q.x, sum))";
    let edit = (pair, &*format!("min({pair}, 65504.0)"));
    catches(gpu, &product.wgsl(gpu, path), edit, |gpu, wgsl| {
        product.check_f32_sum(gpu, path, wgsl)
    });
}
