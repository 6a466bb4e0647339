//! Faults in the kernels of `MUL_MAT` and `MUL_MAT_ID`.

use gputest_kernels::__private::{OVERFLOWS_F16, Path, ProductCheck};
use gputest_kernels::conformance::{MulMat, MulMatId};
use gputest_runtime::prelude::*;
use strum::{EnumIter, IntoEnumIterator};

use crate::plant::{Edit, catches, report_of};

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
    FifthBitsReversed,
    UnsignedLevels,
    AlignmentAssumed,
    SplitsOverlap,
    TransposedMatrix,
    SpareRowsIgnored,
    PadIgnored,
    PadOnBothBatchAxes,
    OffsetIgnored,
    OffsetInWholeWords,
    Bf16ReadAsF16,
    RangeOfBAssumed,
    SubnormalScalesFlushed,
}

impl Fault {
    /// The check that must catch the fault, and the edit that plants it.
    fn plant(self) -> (ProductCheck<MulMat>, Edit<'static>) {
        let single =
            |type_a, k| format!("type_a={type_a},type_b=f32,m=5,n=1,k={k},bs=[1,1],nr=[1,1]");
        let mat_vec = |type_a| single(type_a, 1536);
        let batches = "type_a=f32,type_b=f32,m=5,n=1,k=1536,bs=[3,2]";
        let batched = format!("{batches},nr=[2,2],v=1");
        // Matrices of 7 rows and 4 elements, and 3 times 8 rows on the second batch axis.
        let padded = format!("{batches},nr=[1,1],m_v=7,pad=16,offset_a=32");
        let batch_strides = "args.a_strides.zw";
        let (keys, edit) = match self {
            Self::WholeRoundsOnly => (
                single("f32", 2304),
                (
                    "piece < args.pieces;",
                    "piece < args.pieces / THREADS * THREADS;",
                ),
            ),
            Self::InterleavedBroadcast => (
                batched,
                (
                    "batch / args.repeats",
                    "batch % (args.shape.zw / args.repeats)",
                ),
            ),
            Self::DenseRows => (batched, ("args.a_strides.y", "args.k")),
            Self::OverlapIgnored => (batched + ",src_overlap=1", ("args.b_offset", "0u")),
            Self::OneCopySummed => (batched + ",o=3", ("layer < args.jobs.w", "layer < 1u")),
            // This keeps f16's 11 bits, which the integers survive.
            Self::ShortOperands => (
                single("f32", 40),
                (
                    "bitcast<vec4<f32>>(vector)",
                    "bitcast<vec4<f32>>(vector & vec4(0xffffe000u))",
                ),
            ),
            Self::NibblesInOrder => (mat_vec("q4_0"), ("q / 2u + q % 2u * 4u", "q")),
            Self::UnsignedBytes => (mat_vec("q8_0"), (" ^ 0x80808080u", "")),
            // The integers' scales are too small to show this.
            Self::ShortGroupScales => (mat_vec("q4_K"), ("0x30303030u", "0u")),
            Self::UnsignedGroupScales => (mat_vec("q6_K"), ("f32(group)", "f32(group & 255)")),
            Self::FifthBitsReversed => (mat_vec("q5_0"), ("0x02040810u", "0x10080402u")),
            Self::UnsignedLevels => (
                mat_vec("iq4_nl"),
                ("bitcast<i32>(LEVELS[lane / 4u])", "LEVELS[lane / 4u]"),
            ),
            Self::AlignmentAssumed => (
                mat_vec("q5_K") + ",k_v=1792,offset_a=6",
                ("A_ALIGNMENT == 16u", "true"),
            ),
            Self::SplitsOverlap => (
                mat_vec("f32"),
                (
                    "* args.steps / args.splits",
                    "* args.steps / args.splits + vec2(0u, 1u)",
                ),
            ),
            Self::TransposedMatrix => (mat_vec("f16"), ("coopLoad<Right>", "coopLoadT<Right>")),
            Self::SpareRowsIgnored => (
                format!("{batches},nr=[1,1],m_v=7"),
                (batch_strides, "vec2(5u, 15u) * args.k"),
            ),
            Self::PadIgnored => (
                padded,
                (batch_strides, "vec2(7u * args.k, args.a_strides.w)"),
            ),
            Self::PadOnBothBatchAxes => {
                (padded, (batch_strides, "vec2(1u, 3u) * args.a_strides.z"))
            }
            Self::OffsetIgnored => (padded, ("args.a_offset", "0u")),
            Self::OffsetInWholeWords => (
                mat_vec("q4_K") + ",k_v=1792,offset_a=6",
                ("row % 2u == 0u", "true"),
            ),
            Self::Bf16ReadAsF16 => (
                mat_vec("f32").replace("type_b=f32", "type_b=bf16"),
                ("words.y, B_FORMAT", "words.y, F16"),
            ),
            // This is right for every value that B has without `src1`.
            Self::RangeOfBAssumed => (
                mat_vec("f32") + ",src1=[0,8]",
                ("b[row / 4u + place]", "min(b[row / 4u + place], vec4(4.0))"),
            ),
            Self::SubnormalScalesFlushed => (
                mat_vec("q4_K") + ",src1=[-16,32],special=1",
                (
                    "(bits.head.x)",
                    "(select(bits.head.x, 0u, (bits.head.x & 0x7c00u) == 0u))",
                ),
            ),
        };
        let path = match self {
            Self::SplitsOverlap => Path::Tiled,
            Self::TransposedMatrix => Path::Cooperative,
            _ => Path::Vector,
        };
        (product(&keys, Some(path)), edit)
    }
}

fn product(keys: &str, path: Option<Path>) -> ProductCheck<MulMat> {
    ProductCheck::new(&MulMat::from_keys(&format!("{keys},per=[0,1,2,3]")), path)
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

fn long_product(type_a: &str, m: usize, n: usize) -> ProductCheck<MulMat> {
    product(
        &format!("type_a={type_a},type_b=f32,m={m},n={n},k=14336,bs=[1,1],nr=[1,1]"),
        None,
    )
}

/// The bound on reals is wider than any one term here, so it is the integers that must catch these.
#[gputest(
    name("PLANTED_MUL_MAT_SLIP"),
    slip = Slip::iter(),
    type_a = ["f16", "q8_0"],
    m = [5, 4096],
    n = [if m == 5 { 3 } else { 512 }],
    category("smoke", if m == 5 && type_a == "f16"),
    category("exhaustive", if m > 5),
    requires_with(|_, type_a, m, n| long_product(type_a, m, n).requirements()),
)]
fn slip(gpu: &Gpu, slip: Slip, type_a: &str, m: usize, n: usize) {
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
                "] = select(sum,",
                "] = f32(args.jobs.w == 1u && sum_index(job, at) == 4u) + select(sum,",
            )
            .replace(
                "] = totals[i];",
                "] = totals[i] + f32(at.y == 0u && first == 4u && i == 0u);",
            ),
    };
    let report = report_of(gpu, &wgsl, (&wgsl, &faulty), |gpu, wgsl| {
        case.check(gpu, wgsl)
    });
    gpu.check(
        report.contains("out_round_2"),
        format_args!("the reals caught it: {report}"),
    );
}

#[gputest(name("PLANTED_MUL_MAT_F32_SUM"), category("smoke"))]
fn f16_accumulator(gpu: &Gpu) {
    // This path adds an element's terms in order.
    let case = ProductCheck::new(&MulMat::from_keys(OVERFLOWS_F16), Some(Path::Tiled));
    // What an overflow gives is up to the device, so this sum stops at f16's largest value.
    let pair = "fma(p.y, q.y, fma(p.x, q.x, sum))";
    let capped = format!("min({pair}, 65504.0)");
    catches(gpu, &case.wgsl(gpu), (pair, &capped), |gpu, wgsl| {
        case.check_f32_sum(gpu, wgsl)
    });
}

#[derive(Clone, Copy, PartialEq, Param, EnumIter)]
enum ExpertFault {
    ExpertOfFirstSlot,
    DenseIds,
    SkippedSlotComputed,
    ShortIds,
}

#[gputest(
    name("PLANTED_MUL_MAT_ID"),
    fault = ExpertFault::iter(),
    category("smoke", if fault == ExpertFault::ExpertOfFirstSlot),
)]
fn mul_mat_id(gpu: &Gpu, fault: ExpertFault) {
    let edit = match fault {
        ExpertFault::ExpertOfFirstSlot => ("vec3<u32>(batch, 1u)", "vec3<u32>(0u, batch.y, 1u)"),
        ExpertFault::DenseIds => ("ids_layout)]", "vec3(1u, 3u, 0u))]"),
        ExpertFault::SkippedSlotComputed => ("is_skipped(job.batch)", "false"),
        ExpertFault::ShortIds => ("max(id_of(batch), 0)", "max(id_of(batch), 0) & 255"),
    };
    let keys = "type_a=f16,type_b=f32,n_mats=400,n_used=3,b=0,m=5,n=9,k=40,skip=1";
    let case = ProductCheck::new(&MulMatId::from_keys(keys), None);
    catches(gpu, &case.wgsl(gpu), edit, |gpu, wgsl| {
        case.check(gpu, wgsl)
    });
}
