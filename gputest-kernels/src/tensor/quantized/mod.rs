//! ggml's quantized blocks, and the values that their bytes stand for.

mod block;
mod codec;
mod formats;
#[cfg(test)]
mod tests;

use std::sync::LazyLock;

use block::Block;
use codec::Codec;

/// The largest magnitude in a block of whole numbers.
pub const LARGEST_WHOLE: usize = codec::LARGEST_WHOLE;

/// Defines what the text from [`Quantized::decoder`] calls.
pub const DECODING_WGSL: &str = include_str!("../decode/common.wgsl");

/// A way to store a run of values in a block of few bits each. The layouts are ggml's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(test, derive(strum::VariantArray))]
#[non_exhaustive]
pub enum Quantized {
    /// `q4_0`: 32 values of 4 bits, with a scale.
    Q4_0,
    /// `q4_1`: 32 values of 4 bits, with a scale and an offset.
    Q4_1,
    /// `q5_0`: 32 values of 5 bits, with a scale.
    Q5_0,
    /// `q5_1`: 32 values of 5 bits, with a scale and an offset.
    Q5_1,
    /// `q8_0`: 32 signed bytes, with a scale.
    Q8_0,
    /// `q2_K`: 256 values of 2 bits, with a scale and a minimum for each 16.
    Q2K,
    /// `q3_K`: 256 values of 3 bits, with a scale for each 16.
    Q3K,
    /// `q4_K`: 256 values of 4 bits, with a scale and a minimum for each 32.
    Q4K,
    /// `q5_K`: 256 values of 5 bits, with a scale and a minimum for each 32.
    Q5K,
    /// `q6_K`: 256 values of 6 bits, with a scale for each 16.
    Q6K,
    /// `iq4_nl`: 32 choices among 16 unevenly spaced levels, with a scale.
    Iq4Nl,
    /// `iq4_xs`: 256 choices among those levels, with a scale for each 32.
    Iq4Xs,
    /// `mxfp4`: 32 floats of 4 bits, with a power of two for a scale.
    Mxfp4,
}

impl Quantized {
    /// A derived list would make strum's trait a part of the public API.
    pub(crate) const ALL: [Self; 13] = [
        Self::Q4_0,
        Self::Q4_1,
        Self::Q5_0,
        Self::Q5_1,
        Self::Q8_0,
        Self::Q2K,
        Self::Q3K,
        Self::Q4K,
        Self::Q5K,
        Self::Q6K,
        Self::Iq4Nl,
        Self::Iq4Xs,
        Self::Mxfp4,
    ];

    pub(crate) const fn block(self) -> &'static Block {
        match self {
            Self::Q4_0 => &formats::Q4_0,
            Self::Q4_1 => &formats::Q4_1,
            Self::Q5_0 => &formats::Q5_0,
            Self::Q5_1 => &formats::Q5_1,
            Self::Q8_0 => &formats::Q8_0,
            Self::Q2K => &formats::Q2_K,
            Self::Q3K => &formats::Q3_K,
            Self::Q4K => &formats::Q4_K,
            Self::Q5K => &formats::Q5_K,
            Self::Q6K => &formats::Q6_K,
            Self::Iq4Nl => &formats::IQ4_NL,
            Self::Iq4Xs => &formats::IQ4_XS,
            Self::Mxfp4 => &formats::MXFP4,
        }
    }

    /// What reads and writes its blocks.
    pub(crate) fn codec(self) -> &'static Codec {
        static CODECS: LazyLock<Vec<Codec>> = LazyLock::new(|| {
            let blocks = Quantized::ALL.into_iter().map(Quantized::block);
            blocks.map(Codec::new).collect()
        });
        &CODECS[self as usize]
    }

    /// The WGSL function `NAME_decoded(row, column)`, which decodes four values of the words `NAME`.
    pub(crate) fn decoder(self, name: &str) -> String {
        let block = self.block();
        let sizes = format!(
            "const INPUT_LEN: u32 = {}u;\nconst INPUT_BYTES: u32 = {}u;\nconst INPUT_UNIT: u32 = {}u;\n",
            block.len,
            block.bytes,
            block.alignment()
        );
        let reading = include_str!("../decode/reading.wgsl");
        [&sizes, reading, block.wgsl]
            .concat()
            .replace("INPUT", name)
    }
}
