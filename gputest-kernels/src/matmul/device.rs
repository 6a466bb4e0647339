//! What a product asks of a device, and the path that it takes there.

use gputest_runtime::prelude::*;

use super::plan::ProductDispatches;
use super::product::Product;
use super::tiling::{Path, Tiling};
use crate::tensor;
use crate::tuning::{COOPERATIVE, Matrices};

/// How the product is cut up on this device: for `path`, or without one for the best path.
pub fn tiling(gpu: &Gpu, product: &Product, path: Option<Path>) -> Tiling {
    let matrices = Matrices::best_of(gpu);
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
pub fn requirements(product: &Product, path: Option<Path>) -> Requirements {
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
fn buffer_words(product: &Product, paths: &[Path]) -> [usize; 6] {
    let Product {
        a, b, ids, output, ..
    } = product;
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
    let id_words = ids.map_or(1, |ids| ids.words());
    [
        a.words(),
        b.words(),
        id_words,
        output.len(),
        pack_words,
        gather_words,
    ]
}

fn possible_tilings(product: &Product, paths: &[Path]) -> Vec<Tiling> {
    let mut tilings = Vec::new();
    for path in paths {
        match path {
            Path::Vector => tilings.push(Tiling::vector(product)),
            Path::Tiled => tilings.push(Tiling::tiled(product)),
            Path::Cooperative => {
                for matrices in Matrices::of_every_side() {
                    tilings.push(Tiling::cooperative(product, matrices));
                }
            }
        }
    }
    tilings
}
