//! The catalog of `FLASH_ATTN_EXT`.

use gputest_runtime::prelude::*;

use crate::conformance::catalog::Catalog;

pub fn all<P: Params>() -> Catalog<P> {
    Catalog::new()
        .smoke(&[
            "hsk=64,hsv=64,nh=2,nr23=[3,2],kv=133,nb=5,mask=1,sinks=1,max_bias=8.0,logit_softcap=10.0,type_K=f16,type_V=f16",
        ])
        .extended(&[
            // Keys and queries around the usual sizes of a tile.
            "hsk=64,hsv=64,nh=2,nr23=[1,1],kv={1,2,63,64,65,256,257},nb={1,3},mask=1,type_K=f16,type_V=f16",
            "hsk=64,hsv=64,nh=1,nr23=[2,1],kv=256,nb={8,9,33,65},mask={0,1},type_K=f16,type_V=f16",
            "hsk=192,hsv=128,nh=2,nr23=[4,1],kv=113,nb=3,mask=1,type_K=f16,type_V=f16",
            "hsk=576,hsv=512,nh=1,nr23=[5,1],kv=113,nb=2,mask=1,type_K=f16,type_V=f16,v_is_view_of_k=1",
            "hsk=64,hsv=64,nh=2,nr23=[3,2],kv=256,nb={1,9},mask=1,type_K=f16,type_V=f16,{sinks=1,max_bias=8.0,logit_softcap=1.0,q_range=20,special=1,odd=1}",
            "hsk=64,hsv=64,nh=2,nr23=[3,2],kv=113,nb=3,mask=1,type_K=f16,type_V=f16,permute=[0,2,1,3]",
            "hsk=64,hsv=64,nh=2,nr23=[3,2],kv=113,nb=3,mask=1,type_K=f16,type_V=f16,{q_head_padding=4,mask_heads=2,n_kv_max=20,kv_view=0}",
            "hsk=64,hsv=64,nh=2,nr23=[2,4],kv=113,nb=3,mask=1,type_K=f16,type_V=f16,mask_ne23=[2,2]",
            "hsk=64,hsv=64,nh=2,nr23=[2,1],kv=133,nb=3,mask=1,type_K=f32,type_V=f32",
            "hsk=64,hsv=64,nh=2,nr23=[2,1],kv=133,nb=3,mask=1,type_K=bf16,type_V=bf16",
            "hsk=64,hsv=64,nh=2,nr23=[2,1],kv=256,nb={1,9},mask=1,type_K=q8_0,type_V=q8_0",
            "hsk=64,hsv=64,nh=2,nr23=[2,1],kv=256,nb={1,9},mask=1,type_K=q4_0,type_V=q4_0",
            // Each feature again, with so few keys that a kernel wholly in f16 can be judged.
            "hsk=64,hsv=64,nh=4,nr23=[3,2],kv=19,nb=3,mask=1,type_K=f16,type_V=f16,{sinks=1,max_bias=8.0,logit_softcap=1.0,special=1,odd=1,extreme=1}",
            "hsk=64,hsv=64,nh=2,nr23=[2,1],kv=19,nb=3,mask=1,type_K=q8_0,type_V=q8_0",
            "hsk=64,hsv=64,nh=2,nr23=[2,1],kv=19,nb=3,mask=1,type_K=q4_0,type_V=q4_0",
            // Logits past the range of `exp`, and of the exponentials in a soft cap's `tanh`.
            "hsk=64,hsv=64,nh=2,nr23=[3,2],kv=65,nb=9,mask=0,type_K=f16,type_V=f16,q_range=64,logit_softcap={0.0,0.5}",
            "hsk=64,hsv=64,nh=1,nr23=[2,3],kv=512,nb={1,9},mask=1,type_K=f16,type_V=f16,{extreme,lopsided}=1",
        ])
        .extended(&[40, 72, 80, 96, 128, 256].map(|size| {
            format!("hsk={size},hsv={size},nh=2,nr23=[2,1],kv=113,nb=3,mask=1,type_K=f16,type_V=f16")
        }))
        .regression(&[
            "hsk=64,hsv=64,nh=2,nr23=[2,1],kv=133,nb=3,mask=1,type_K={q4_1,q5_0,q5_1,iq4_nl},type_V=f16",
            "hsk=64,hsv=64,nh=2,nr23=[2,1],kv=133,nb=3,mask=1,type_K=f16,type_V={q4_1,q5_0,q5_1,iq4_nl}",
            "hsk=256,hsv=256,nh=1,nr23=[2,1],kv=33,nb=3,mask=1,type_K=q4_K,type_V=q6_K",
            "hsk=33,hsv=7,nh=3,nr23=[1,1],kv=50,nb=3,mask=1,type_K=f16,type_V=f16",
            "hsk=64,hsv=64,nh=2,nr23=[3,2],kv=20,nb=3,mask=1,type_K=f32,type_V=f32,logit_softcap=1.0",
            // Kernels split so many keys among workgroups, and some splits are wholly masked.
            "hsk=64,hsv=64,nh=1,nr23=[4,1],kv={4096,4099},nb={1,3},mask=1,sinks={0,1},type_K=f16,type_V=f16,special=1",
        ])
        .perf(&[
            "hsk=128,hsv=128,nh=8,nr23=[4,1],kv=4096,nb={1,512},mask=1,type_K=f16,type_V=f16",
            "hsk=128,hsv=128,nh=8,nr23=[4,1],kv=4096,nb=1,mask=1,type_K=q8_0,type_V=q8_0",
        ])
}
