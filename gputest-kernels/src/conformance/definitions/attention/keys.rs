//! The keys, and where they put the tensors.

use gputest_runtime::ScalarType;
use gputest_runtime::prelude::*;

use crate::conformance::call::Call;
use crate::conformance::definitions::alibi;
use crate::conformance::operation::Operation;
use crate::tensor::{ElementType, Layout, Shape};

/// The largest head, which is nearly twice that of any model.
const MAX_HEAD: usize = 1024;

/// The most keys. The bound on the sum of so many weights is still far below one of them.
const MAX_KEYS: usize = 1 << 17;

/// What ggml lets a kernel add in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Param)]
pub enum Precision {
    F32,
    Bf16,
    /// Whatever the backend prefers, which is often f16.
    Def,
}

/// The keys of `FLASH_ATTN_EXT`.
#[derive(Clone, Copy, Debug, Params)]
pub struct FlashAttnExtKeys {
    /// The sizes of a key and of a value. Each is rounded up to whole blocks of its type.
    hsk: usize,
    hsv: usize,
    /// The heads of K and V.
    nh: usize,
    /// How many heads of Q share each of those, and the size of the batch.
    nr23: [usize; 2],
    /// How many keys there are.
    kv: usize,
    /// How many queries there are.
    nb: usize,
    mask: bool,
    #[param(default = false)]
    sinks: bool,
    #[param(default = 0.0)]
    max_bias: f32,
    #[param(default = 0.0)]
    logit_softcap: f32,
    #[param(default = Precision::F32)]
    prec: Precision,
    #[param(name = "type_K")]
    type_k: ElementType,
    #[param(name = "type_V")]
    type_v: ElementType,
    /// The order in which Q, K and V store their axes.
    #[param(default = Layout::IN_ORDER)]
    permute: Shape,
    /// Whether K and V are views into a cache that is twice as large.
    #[param(default = true)]
    kv_view: bool,
    /// Whether each value is the start of its key.
    #[param(default = false)]
    pub(super) v_is_view_of_k: bool,
    /// Unless it is 0, the mask leaves each query at most this many keys.
    #[param(default = 0)]
    pub(super) n_kv_max: usize,
    /// The elements after each query.
    #[param(default = 0)]
    q_head_padding: usize,
    /// The heads of the mask.
    #[param(default = 1)]
    mask_heads: usize,
    /// Unless they are 0, the heads and the batch of the mask.
    #[param(default = [0, 0])]
    mask_ne23: [usize; 2],
    /// The largest magnitude in Q.
    #[param(default = 3)]
    pub(super) q_range: u8,
    /// Whether the mask lifts one key far above the others, or lowers them all very far.
    #[param(default = false)]
    pub(super) extreme: bool,
    /// Whether each sum has one large term, and many that f16 would lose beside it.
    #[param(default = false)]
    pub(super) lopsided: bool,
}

impl FlashAttnExtKeys {
    /// Panics at values that make no sense.
    pub(super) fn validate(&self) {
        assert!(
            self.hsk.max(self.hsv) <= MAX_HEAD,
            "hsk and hsv must be at most {MAX_HEAD}"
        );
        assert!(self.kv <= MAX_KEYS, "kv must be at most {MAX_KEYS}");
        assert!(
            !self.type_k.is_integer() && !self.type_v.is_integer(),
            "type_K and type_V must be floats or quantized types"
        );
        alibi::assert_sensible(self.max_bias, self.mask);
        assert!(
            self.logit_softcap == 0.0 || (0.125..=1024.0).contains(&self.logit_softcap),
            "logit_softcap must be 0, or from 1/8 to 1024"
        );
        assert!(
            (1..=64).contains(&self.q_range),
            "q_range must be from 1 to 64"
        );
        assert!(self.n_kv_max <= self.kv, "n_kv_max must be at most kv");
        assert!(
            self.mask || self.n_kv_max == 0,
            "n_kv_max shapes the mask, so it needs mask=1"
        );
        assert!(
            self.mask || !self.extreme,
            "extreme shapes the mask, so it needs mask=1"
        );
        assert!(
            !(self.extreme && self.lopsided),
            "extreme and lopsided each have data of their own: choose one of them"
        );
        assert!(
            !self.lopsided || self.n_kv_max == 0,
            "lopsided hides no key, so n_kv_max must be 0"
        );
        let has_blocks = self.type_k.is_quantized() || self.type_v.is_quantized();
        assert!(
            !self.lopsided || !(has_blocks || self.v_is_view_of_k),
            "lopsided sets each element of K and V, so it needs float types and v_is_view_of_k=0"
        );
        assert!(
            self.permute[0] == 0
                && self
                    .permute
                    .iter()
                    .all(|&axis| axis < 4 && self.permute[axis] < 4),
            "permute must be an order of the axes 0 to 3 that starts with 0"
        );
        assert!(
            self.permute
                .iter()
                .enumerate()
                .all(|(axis, &place)| self.permute[place] == axis),
            "permute must swap two axes or none"
        );
        assert!(
            !self.v_is_view_of_k || (self.type_k == self.type_v && self.hsv <= self.hsk),
            "v_is_view_of_k needs type_V to be type_K, and hsv to be at most hsk"
        );
    }

    /// A tensor whose stored rows have so much `padding`, and whose second stored axis is so many
    /// `times` as large as it needs to be.
    fn stored(&self, element: ElementType, shape: Shape, padding: usize, times: usize) -> Layout {
        let mut stored = shape;
        stored[0] = shape[0].saturating_add(padding);
        stored[self.permute[1]] = shape[self.permute[1]].saturating_mul(times);
        Layout::permuted(element, stored, self.permute)
            .corner(shape)
            .trimmed()
    }

    fn mask_layout(&self, q: &Layout) -> Layout {
        let [_, _, heads, batch] = q.shape;
        let [mask_heads, mask_batch] = match self.mask_ne23 {
            [0, 0] => [self.mask_heads, batch],
            given => given,
        };
        let mask = Layout::dense(ElementType::F16, [self.kv, self.nb, mask_heads, mask_batch]);
        assert!(
            heads.is_multiple_of(mask_heads) && batch.is_multiple_of(mask_batch),
            "the mask repeats, so its heads and its batch must divide those of Q"
        );
        mask
    }

    pub(super) fn layouts(&self) -> Call<Layout> {
        let Self {
            nh,
            nr23: [group, batch],
            kv,
            nb,
            ..
        } = *self;
        let key_size = self.hsk.next_multiple_of(self.type_k.block_len());
        let value_size = self.hsv.next_multiple_of(self.type_v.block_len());
        let heads = nh.saturating_mul(group);
        let cache = if self.kv_view { 2 } else { 1 };
        let q = self.stored(
            ElementType::F32,
            [key_size, nb, heads, batch],
            self.q_head_padding,
            1,
        );
        let k = self.stored(self.type_k, [key_size, kv, nh, batch], 0, cache);
        let value_shape = [value_size, kv, nh, batch];

        let operation = Operation::FlashAttention {
            scale: 1.0 / (self.hsk as f32).sqrt(),
            max_bias: self.max_bias,
            softcap: self.logit_softcap,
            accumulator: match self.prec {
                Precision::F32 => ScalarType::F32,
                Precision::Bf16 => ScalarType::Bf16,
                Precision::Def => ScalarType::F16,
            },
        };
        let output = Layout::dense(ElementType::F32, [value_size, heads, nb, batch]);
        let mut call = Call::new(operation, output).with("q", q).with("k", k);
        call = if self.v_is_view_of_k {
            call.with_sharing("v", k.corner(value_shape))
        } else {
            call.with("v", self.stored(self.type_v, value_shape, 0, cache))
        };
        let sinks = Layout::dense(ElementType::F32, [heads, 1, 1, 1]);
        call.with_optional("mask", self.mask.then(|| self.mask_layout(&q)))
            .with_optional("sinks", self.sinks.then_some(sinks))
            .with_terms(q.row_count() * kv * (key_size + value_size))
    }
}
