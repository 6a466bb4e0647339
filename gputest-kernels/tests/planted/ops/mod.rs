//! Faults in the kernels of the ops. An op that has none would have no cases, which is an error.

mod attention;
mod elementwise;
mod fault;
mod moves;
mod rope;
mod rows;

use fault::Fault;
use gputest_kernels::__private::{Builtin, COOPERATIVE};
use gputest_kernels::conformance::{
    self, Add, FlashAttnExt, Mul, Op, RmsNorm, Rope, Silu, SoftMax,
};
use gputest_runtime::prelude::*;

use crate::plant::{Edit, catches};

/// The faults of the op with this name. The first is in the smoke tier.
fn faults(op: &str) -> Vec<Fault> {
    let kinds = [
        elementwise::faults,
        rows::faults,
        moves::faults,
        rope::faults,
        attention::faults,
    ];
    kinds.into_iter().flat_map(|faults| faults(op)).collect()
}

fn names(op: &str) -> Vec<&'static str> {
    faults(op).into_iter().map(|fault| fault.name).collect()
}

fn needs<O: Op>(name: &str) -> Requirements {
    find::<O>(name).0.requirements()
}

fn find<O: Op>(name: &str) -> (Builtin<O>, Edit<'static>) {
    let Some(fault) = faults(O::NAME).into_iter().find(|fault| fault.name == name) else {
        panic!("{} has no fault `{name}`", O::NAME);
    };
    (Builtin::new(&O::from_keys(&fault.keys)), fault.edit)
}

fn plant<O: Op>(gpu: &Gpu, builtin: &Builtin<O>, edit: Edit<'_>) {
    catches(gpu, &builtin.wgsl(gpu), edit, |gpu, wgsl| {
        builtin.check(gpu, wgsl)
    });
}

macro_rules! declare {
    (MulMat, $name:literal) => {};
    (MulMatId, $name:literal) => {};
    ($op:ident, $name:literal) => {
        const _: () = {
            use conformance::$op;

            #[gputest(name(concat!("PLANTED_", $name)), fault = names($name), category("smoke", if fault == names($name)[0]), requires_with(needs::<$op>))]
            fn case(gpu: &Gpu, fault: &str) {
                let (builtin, edit) = find::<$op>(fault);
                plant(gpu, &builtin, edit);
            }
        };
    };
}
gputest_kernels::for_each_op!(declare);

#[gputest(
    name("PLANTED_FLASH_ATTN_EXT_COOPERATIVE"),
    fault = attention::faults_in_tiles().into_iter().map(|fault| fault.name),
    category("smoke", if fault == "sums_not_rescaled"),
    requires_with(|_| Requirements::new().requires(COOPERATIVE)),
    adapter_limits,
)]
fn attention_in_tiles(gpu: &Gpu, fault: &str) {
    let faults = attention::faults_in_tiles();
    let Some(Fault { keys, edit, .. }) = faults.iter().find(|own| own.name == fault) else {
        panic!("there is no fault `{fault}`");
    };
    plant(gpu, &Builtin::new(&FlashAttnExt::from_keys(keys)), *edit);
}

#[gputest(
    name("PLANTED_BF16"),
    op = ["add", "mul", "rms_norm", "rope", "silu", "soft_max"],
    fault = ["truncated", "halves_swapped", "neighbour_cleared", "old_bits_kept"],
    category("smoke", if fault == "truncated"),
)]
fn in_bf16(gpu: &Gpu, op: &str, fault: &str) {
    fn builtin<O: Op>(keys: &str) -> Builtin<O> {
        Builtin::new(&O::from_keys(&format!("type=bf16,{keys}")))
    }
    let edit = match fault {
        // The result is still within 1 ULP.
        "truncated" => ("bits + 0x7fffu + ((bits >> 16u) & 1u)", "bits"),
        "halves_swapped" => (">> (index % 2u * 16u)", ">> (16u - index % 2u * 16u)"),
        "neighbour_cleared" => ("atomicOr(", "atomicStore("),
        "old_bits_kept" => ("~(mask << shift)", "~0u"),
        other => panic!("there is no fault `{other}`"),
    };
    let operands = "ne=[7,5,3,3],nr=[1,1,1,3],nf=1";
    let rotated = "ne_a=[80,3,5,2],n_dims=18,mode=2,n_ctx=512,fs=1,ef=0,af=1,ff=0,v=0";
    let masked = "ne=[33,5,3,2],mask=1,m_prec=bf16,nr23=[1,1],scale=1,max_bias=0";
    match op {
        "add" => plant(gpu, &builtin::<Add>(operands), edit),
        "mul" => plant(gpu, &builtin::<Mul>(operands), edit),
        "rms_norm" => plant(
            gpu,
            &builtin::<RmsNorm>("ne=[67,7,4,2],v=1,eps=1e-6,inplace=1"),
            edit,
        ),
        "rope" => plant(gpu, &builtin::<Rope>(rotated), edit),
        "silu" => plant(gpu, &builtin::<Silu>("ne_a=[71,5,3,2],v=1"), edit),
        "soft_max" => plant(gpu, &builtin::<SoftMax>(masked), edit),
        other => panic!("there is no op `{other}`"),
    }
}
