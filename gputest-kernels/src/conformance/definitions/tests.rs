//! The references on data that is small enough to follow, and the names that are refused.

use gputest_runtime::prelude::*;

use crate::conformance::expected::Expected;
use crate::conformance::inputs::Inputs;
use crate::conformance::op::Sealed;
use crate::conformance::trial::Trial;
use crate::conformance::*;

/// Asserts that the reference gives `expected` for inputs with these values.
#[track_caller]
fn assert_gives<O: Op>(keys: &str, given: &[(&str, &[f64])], expected: &[f64]) {
    let op = O::from_keys(keys);
    let problem = Sealed::problem(&op);
    let mut inputs = Inputs::new(problem.call, Arithmetic::F32, false, Rng::new(0));
    for (name, values) in given {
        let values = std::sync::Mutex::new(values.iter().copied());
        inputs.fill(name, |_, _, row| {
            row.fill_with(|| values.lock().unwrap().next().unwrap())
        });
    }
    let Expected::Values(found) = problem
        .definition
        .expect(&inputs.snapshot(), Arithmetic::F32, 0)
    else {
        panic!("the op gives indices");
    };
    let found = found.values();
    let are_near = found
        .iter()
        .zip(expected)
        .all(|(found, expected)| (found - expected).abs() < 1e-6);
    assert!(are_near && found.len() == expected.len(), "{found:?}");
}

#[test]
fn broadcasting_repeats_each_operand_of_a_chain() {
    let seconds = [1.0, 2.0, 10.0, 20.0];
    let keys = "type=f32,ne=[2,1,1,1],nr=[2,1,1,1],nf=2";
    assert_gives::<Sub>(
        keys,
        &[("a", &[100.0; 4]), ("b", &seconds)],
        &[89.0, 78.0, 89.0, 78.0],
    );
}

#[test]
fn layouts_are_those_of_ggml() {
    let permuted = Add::from_keys("type=f32,ne=[2,2,2,1],nr=[1,1,1,1],nf=1,perm1=1").call();
    assert_eq!(permuted.input("b").block_strides(), [4, 1, 2, 8]);
    let overlap = Add::from_keys("type=f32,ne=[1,1,1,7],nr=[1,1,1,1],nf=1,src_overlap=1").call();
    assert_eq!(
        (overlap.output.len(), overlap.input("b").block_offset()),
        (4, 2)
    );
    let swapped = Swiglu::from_keys("type=f32,ne_a=[5,2,1,1],v=0,swapped=1").call();
    assert_eq!(swapped.input("gate").block_offset(), 2);
    assert_eq!(swapped.input("up").shape, [2, 2, 1, 1]);
}

#[test]
fn each_norm_has_its_own_place_for_eps() {
    let keys = |eps| format!("type=f32,ne=[2,1,1,1],v=0,eps={eps}");
    let x: &[(&str, &[f64])] = &[("x", &[1.0, -7.0])];
    assert_gives::<RmsNorm>(&keys(39), x, &[0.125, -0.875]);
    assert_gives::<Norm>(&keys(9), x, &[0.8, -0.8]);
    assert_gives::<L2Norm>(&keys(10), x, &[0.1, -0.7]);
}

#[test]
fn a_sink_takes_its_share_unscaled() {
    let ln = f64::ln;
    assert_gives::<SoftMax>(
        "type=f32,ne=[2,1,1,1],mask=1,sinks=1,m_prec=f32,nr23=[1,1],scale=0.5,max_bias=2.0",
        &[
            ("x", &[0.0, 2.0 * ln(2.0)]),
            ("mask", &[4.0 * ln(3.0), 0.0]),
            ("sinks", &[ln(5.0)]),
        ],
        &[0.3, 0.2],
    );
}

#[test]
fn each_mode_rotates_its_own_pairs_within_the_window() {
    // At position 100, the two pairs turn by 100 and by 1.
    let (sin_100, cos_100) = 100_f64.sin_cos();
    let (sin_1, cos_1) = 1_f64.sin_cos();
    for (mode, expected) in [
        (0, [5.0, 6.0, cos_100, sin_100, -sin_1, cos_1, 7.0, 8.0]),
        (2, [5.0, 6.0, cos_100, -sin_1, sin_100, cos_1, 7.0, 8.0]),
    ] {
        assert_gives::<Rope>(
            &format!(
                "type=f32,ne_a=[8,1,1,1],n_dims=4,mode={mode},n_ctx=512,fs=1,ef=0,af=1,ff=0,v=0,n_offs=2"
            ),
            &[
                ("x", &[5.0, 6.0, 1.0, 0.0, 0.0, 1.0, 7.0, 8.0]),
                ("positions", &[100.0]),
            ],
            &expected,
        );
    }
}

#[test]
fn neighbouring_batches_of_b_share_a_matrix_of_a() {
    for batches in [
        "bs=[2,1],nr=[2,1]",
        "bs=[1,2],nr=[1,2]",
        "bs=[1,2],nr=[2,1]",
    ] {
        assert_gives::<MulMat>(
            &format!("type_a=f32,type_b=f32,m=1,n=1,k=1,{batches},per=[0,1,2,3],o=2"),
            &[("a", &[1.0, 10.0]), ("b", &[1.0, 2.0, 3.0, 4.0])],
            &[2.0, 4.0, 60.0, 80.0],
        );
    }
}

#[test]
fn a_skipped_expert_gives_zeros() {
    assert_gives::<MulMatId>(
        "type_a=f32,type_b=f32,n_mats=2,n_used=2,b=1,m=1,n=2,k=1",
        &[
            ("a", &[1.0, 10.0]),
            ("b", &[2.0, 3.0]),
            ("ids", &[1.0, 0.0, -1.0, 1.0]),
        ],
        &[20.0, 2.0, 0.0, 30.0],
    );
}

#[test]
fn attention_weighs_the_values_and_a_hidden_query_gives_zeros() {
    let hidden = f64::NEG_INFINITY;
    assert_gives::<FlashAttnExt>(
        "hsk=1,hsv=1,nh=1,nr23=[1,1],kv=2,nb=3,mask=1,type_K=f32,type_V=f32",
        &[
            ("q", &[3_f64.ln(); 3]),
            ("k", &[1.0, 0.0]),
            ("v", &[4.0, 8.0]),
            ("mask", &[0.0, 0.0, hidden, 0.0, hidden, hidden]),
        ],
        &[5.0, 8.0, 0.0],
    );
}

#[test]
fn a_tile_of_keys_is_hidden_from_every_query() {
    let op = FlashAttnExt::from_keys(
        "hsk=8,hsv=8,nh=1,nr23=[1,1],kv=256,nb=9,mask=1,type_K=f16,type_V=f16",
    );
    let call = Trial::new(Sealed::problem(&op), Arithmetic::F32, Rng::new(0)).next_round();
    for row in call.input("mask").values().chunks(256) {
        assert_eq!(row[64..128], [f64::NEG_INFINITY; 64]);
        assert!(row[255].is_finite());
    }
}

/// Asserts that `fine` is accepted, and that each change to it is refused with these words.
#[track_caller]
fn assert_refused<O: Op>(fine: &str, changes: &[(&str, &str)]) {
    let _ = O::from_keys(&fine.replace(' ', ",")).requirements();
    for (change, words) in changes {
        let key_of = |pair: &str| pair.split('=').next().unwrap().to_owned();
        let changed: Vec<_> = change.split(' ').map(key_of).collect();
        let kept = fine
            .split(' ')
            .filter(|pair| !changed.contains(&key_of(pair)));
        let keys = kept.chain(change.split(' ')).collect::<Vec<_>>().join(",");
        let Err(panic) = std::panic::catch_unwind(|| O::from_keys(&keys).requirements()) else {
            panic!("{keys} is accepted");
        };
        // A panic holds a `String` only if its message was formatted.
        let message = match panic.downcast_ref::<String>() {
            Some(formatted) => formatted.as_str(),
            None => panic.downcast_ref::<&str>().unwrap(),
        };
        assert!(message.contains(words), "{keys}: {message}");
    }
}

#[test]
fn impossible_elementwise_cases_are_refused() {
    assert_refused::<Add>(
        "type=f32 ne=[4,3,2,3] nr=[1,1,1,1] nf=1",
        &[
            ("nf=0", "nf must"),
            ("nf=65", "nf must"),
            ("src_overlap=1 ne=[4,3,2,2]", "at least 3"),
            ("src_overlap=1 perm1=1", "choose one"),
            ("src_overlap=1 type_b=bf16", "of one type"),
            ("src_overlap=1 weights=1", "weights parts"),
            ("src_overlap=1 inplace=1", "overwrite"),
            ("nr=[1,0,1,1]", "empty"),
            ("nr=[18446744073709551615,1,1,1]", "2^30"),
        ],
    );
    assert_refused::<Swiglu>(
        "type=f32 ne_a=[2,1,1,1] v=0",
        &[
            ("ne_a=[1,1,1,1]", "at least 2"),
            ("split=1 swapped=1", "choose one"),
            ("odd=1", "share a buffer"),
        ],
    );
    assert_refused::<Clamp>(
        "type=f32 ne=[2,1,1,1] min=0 max=1",
        &[("min=NaN", "less than")],
    );
}

#[test]
fn impossible_rows_are_refused() {
    assert_refused::<Norm>(
        "type=f32 ne=[8,2,2,1] v=0 eps=0",
        &[
            ("eps=-1", "eps must"),
            ("eps=NaN", "eps must"),
            ("v=1", "halves"),
            ("ne=[1,1,1,1]", "no variance"),
            ("ne=[8388608,1,1,1]", "too long"),
        ],
    );
    assert_refused::<SoftMax>(
        "type=f32 ne=[5000,2,2,1] mask=0 m_prec=f32 nr23=[1,1] scale=1 max_bias=0",
        &[
            ("scale=0", "scale must"),
            ("mask=1 max_bias=NaN", "max_bias must"),
            ("max_bias=8", "needs mask=1"),
            ("type=f16", "subnormal"),
            ("nr23=[0,1]", "empty"),
        ],
    );
    assert_refused::<TopK>(
        "type=f32 ne=[8,1,1,1] k=8",
        &[("k=9", "k must"), ("k=0", "k must")],
    );
    assert_refused::<Mean>("type=f32 ne=[8,1,1,1]", &[("slice=1", "at least 2")]);
}

#[test]
fn impossible_rotations_are_refused() {
    assert_refused::<Rope>(
        "type=f32 ne_a=[8,1,1,1] n_dims=8 mode=0 n_ctx=512 fs=1 ef=0 af=1 ff=0 v=0",
        &[
            ("v=3", "v must"),
            ("ne_a=[9,1,1,1]", "even"),
            ("n_dims=3", "even"),
            ("n_offs=2", "head size"),
            ("n_offs=18446744073709551614", "head size"),
            ("mode=24 n_dims=4", "whole heads"),
            ("mode=8 n_dims=2", "add up"),
            ("mode=8 sections=[18446744073709551615,1,1,1]", "add up"),
            ("sections=[1,1,1,1]", "modes 8"),
            ("n_ctx=0", "n_ctx must"),
            ("fs=128", "too inexact"),
            ("n_ctx=65536 fs=0.25 ef=1", "too inexact"),
            ("af=NaN", "af must"),
            ("ef=-1", "ef must"),
            ("beta=[1,32]", "beta must"),
            ("beta_fast=0.5", "beta_fast must"),
            ("beta=[32,1] beta_fast=32", "give one"),
            ("freq_base=1", "freq_base must"),
            ("special=1", "special must"),
        ],
    );
}

#[test]
fn impossible_moves_are_refused() {
    assert_refused::<Cpy>(
        "type_src=q4_0 type_dst=f32 ne_src=[32,2,1,1]",
        &[
            ("type_dst=q8_0", "not covered"),
            ("type_dst=i32", "only to itself"),
            ("ne_src=[33,2,1,1]", "blocks of 32"),
            ("_src_transpose=1", "first axis"),
            ("permute_src=[0,1,2,7]", "no order"),
            ("ne_dst=[32,3,1,1]", "as many"),
            ("dst_alloc=[31,2,1,1]", "at least"),
        ],
    );
    assert_refused::<Concat>(
        "type=f32 ne_a=[0,2,1,1] ne_b_d=1 dim=0 v=0",
        &[
            ("dim=4", "dim must"),
            ("dim=1", "empty"),
            ("ne_b_d=0", "empty"),
        ],
    );
    assert_refused::<SetRows>(
        "type_dst=f32 ne=[2,3,1,1] nr23=[1,1] r=3 v=0",
        &[("r=4", "twice"), ("type_idx=f32", "type_idx must")],
    );
}

#[test]
fn impossible_products_are_refused() {
    // Each row of A is two blocks, which are 68 bytes.
    assert_refused::<MulMat>(
        "type_a=q8_0 type_b=f32 m=2 n=2 k=64 bs=[1,1] nr=[1,1] per=[0,1,2,3]",
        &[
            ("type_b=q8_0", "type_b must"),
            ("type_a=i32", "type_a must"),
            ("k=48", "multiples of 32"),
            ("k=0", "empty"),
            ("k=1048576 o=2", "at most 1048576"),
            ("k_v=32", "at least k"),
            ("k_v=128 v=1", "only one"),
            ("v=18446744073709551615", "blocks of 32"),
            ("o=0", "at least 1"),
            ("m=18446744073709551615", "2^30"),
            ("nr=[0,1]", "empty"),
            ("per=[1,0,2,3]", "start with 0"),
            ("src_overlap=1", "the same"),
            ("m_v=1", "at least m"),
            ("m_v=18446744073709551615 pad=2", "2^30"),
            ("pad=2", "needs m_v"),
            ("m_v=4 pad=68", "of 68 bytes"),
            ("m_v=4 pad=1", "multiples of 2"),
            ("offset_a=2", "at most 0,"),
            ("m_v=4 offset_a=138", "at most 136,"),
            ("k_v=96 offset_a=36", "at most 34,"),
            ("m_v=4 per=[0,2,1,3]", "need per"),
            ("type_a=f32 src_overlap=1 weights=1", "choose one"),
            ("src1=[1,0]", "src1 must"),
            ("src1=[0,NaN]", "src1 must"),
            ("type_a=f16 special=1", "special must"),
        ],
    );
    assert_refused::<MulMatId>(
        "type_a=f16 type_b=f32 n_mats=2 n_used=2 b=0 m=2 n=2 k=2",
        &[
            ("n_used=3", "at most n_mats"),
            ("m_v=1", "at least m"),
            ("n=0", "empty"),
        ],
    );
    assert_refused::<FlashAttnExt>(
        "hsk=64 hsv=64 nh=3 nr23=[1,1] kv=9 nb=1 mask=1 type_K=f16 type_V=f16",
        &[
            ("hsk=2048", "at most 1024"),
            ("mask_heads=2", "must divide"),
            ("permute=[0,1,2,9]", "order of the axes"),
            ("permute=[0,2,3,1]", "swap two"),
            ("v_is_view_of_k=1 type_V=q4_0", "needs type_V"),
            ("n_kv_max=10", "at most kv"),
            ("n_kv_max=3 mask=0", "needs mask=1"),
            ("extreme=1 mask=0", "needs mask=1"),
            ("extreme=1 lopsided=1", "choose one"),
            ("lopsided=1 n_kv_max=3", "hides no key"),
            ("lopsided=1 type_K=q8_0", "needs float types"),
            ("nb=0", "empty"),
        ],
    );
}
