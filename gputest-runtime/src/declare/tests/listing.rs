use gputest_metadata::device::Needs;

use super::{catalog, names, scoped, traits};
use crate::prelude::*;

scoped!(keys_follow_the_function_and_values_multiply {
    static SIZES: [usize; 2] = [64, 1];
    #[gputest(eps = [1e-6], n = &SIZES, flag = [true, false],)]
    fn norm(_: &Gpu, n: usize, flag: bool, eps: f32) { let _ = (n, flag, eps); }
    #[gputest]
    fn bare(_gpu: &Gpu) {}
} => {
    assert_eq!(names(HERE), [
        "bare",
        "norm(n=1,flag=0,eps=1e-6)",
        "norm(n=1,flag=1,eps=1e-6)",
        "norm(n=64,flag=0,eps=1e-6)",
        "norm(n=64,flag=1,eps=1e-6)",
    ]);
});

scoped!(later_values_may_depend_on_earlier_ones {
    #[gputest(n = 1..3, k = 0..n)]
    fn pairs(_: &Gpu, k: u8, n: u8) { let _ = (k, n); }
} => {
    assert_eq!(names(HERE), ["pairs(k=0,n=1)", "pairs(k=0,n=2)", "pairs(k=1,n=2)"]);
});

scoped!(strings_lists_and_enums {
    #[derive(Clone, Param)]
    enum Kind { MulAdd, Q4_0, #[param(name = "q4_K")] Q4K }
    #[gputest(a = ["x|y"], b = ["z"], c = [vec![], vec![[1, -2]]], d = [vec![0.5]])]
    fn lists(_: &Gpu, a: &str, b: String, c: Vec<[i8; 2]>, d: &[f64]) { let _ = (a, b, c, d); }
    #[gputest(kind = [Kind::MulAdd, Kind::Q4_0, Kind::Q4K])]
    fn words(_: &Gpu, kind: Kind) { let _ = kind; }
} => {
    assert_eq!(names(HERE), [
        "lists(a=x|y,b=z,c=[[1,-2]],d=[0.5])",
        "lists(a=x|y,b=z,c=[],d=[0.5])",
        "words(kind=mul_add)",
        "words(kind=q4_0)",
        "words(kind=q4_K)",
    ]);
});

scoped!(generics_come_first {
    #[gputest(n = [size_of::<T>() * N], T = [f32, f16, [u32; 4]], N = [2], requires(T::FEATURES))]
    fn typed<T, const N: usize>(_: &Gpu, n: usize) where T: ShaderType {
        assert_eq!(n, size_of::<T>() * N);
    }
    #[gputest(T = [u8, i8], x = [T::default()], default(T = u8, N = 1), N = [1, 2])]
    fn valued<T: Param + Default, const N: u32>(_: &Gpu, x: T) { let _ = x; }
} => {
    assert_eq!(names(HERE), [
        "typed(T=f16,N=2,n=4)",
        "typed(T=f32,N=2,n=8)",
        "typed(T=u32_4,N=2,n=32)",
        "valued(N=2,x=0)",
        "valued(T=i8,N=2,x=0)",
        "valued(T=i8,x=0)",
        "valued(x=0)",
    ]);
    assert!(traits(HERE, "typed(T=f16,N=2,n=4)").needs.features.contains("SHADER_F16"));
    assert_eq!(traits(HERE, "typed(T=f32,N=2,n=8)").needs, Needs::default());
});

scoped!(defaults_are_left_out_and_recorded {
    #[gputest(name("F"), n = [0, 1], default(n = 0), default(label = "plain"))]
    fn f(_: &Gpu, n: u32, label: String) { let _ = (n, label); }
} => {
    assert_eq!(names(HERE), ["F", "F(n=1)"]);
    assert_eq!(catalog(HERE).signatures[0].default_of("label"), Some("plain"));
});

scoped!(structs_carry_keys_and_categories {
    #[derive(Clone, Params)]
    struct Shape {
        r#type: &'static str,
        #[param(name = "K")]
        k: u32,
        #[param(default = [1, 1])]
        nr: [u32; 2],
    }
    const SMALL: Shape = Shape { r#type: "f32", k: 1, nr: [1, 1] };
    #[gputest(cases([SMALL]), cases([Shape { nr: [2, 1], ..SMALL }.category("smoke").category("b")]))]
    #[gputest(cases(&[Shape { k: 9, ..SMALL }]), category("big", if shape.k > 8))]
    fn by_reference(_: &Gpu, shape: &Shape) { let _ = shape; }
    #[gputest(cases([SMALL]), v = [0, 1], category("a"), requires_with(|_, shape| {
        Requirements::new().memory(shape.k.into())
    }))]
    fn mixed(_: &Gpu, v: u8, shape: Shape) { let _ = (v, shape); }
} => {
    assert_eq!(names(HERE), [
        "by_reference(type=f32,K=1)",
        "by_reference(type=f32,K=1,nr=[2,1])",
        "by_reference(type=f32,K=9)",
        "mixed(v=0,type=f32,K=1)",
        "mixed(v=1,type=f32,K=1)",
    ]);
    let categories = |name| Vec::from_iter(traits(HERE, name).categories);
    assert!(categories("by_reference(type=f32,K=1)").is_empty());
    assert_eq!(categories("by_reference(type=f32,K=1,nr=[2,1])"), ["b", "smoke"]);
    assert_eq!(categories("by_reference(type=f32,K=9)"), ["big"]);
    assert_eq!(traits(HERE, "mixed(v=1,type=f32,K=1)").needs.memory, 1);
});

scoped!(every_requirement_reaches_the_catalog {
    fn large(n: u64) -> Requirements {
        if n > 1 { Requirements::new().exclusive() } else { Requirements::new() }
    }
    #[gputest(
        n = [1, 1 << 30],
        requires(SHADER_F16 | (SUBGROUP), f64::FEATURES),
        optional(SHADER_INT64),
        limits(max_buffer_size = n, max_bind_groups = 5),
        memory(2 * n),
        requires_with(large),
        category("a", "b"),
        category("smoke", if n < 64),
    )]
    fn heavy(_: &Gpu, n: u64) { let _ = n; }
    #[gputest(exclusive)]
    fn alone(_: &Gpu) {}
} => {
    assert_eq!(names(HERE).len(), 3);
    let small = traits(HERE, "heavy(n=1)");
    let big = traits(HERE, "heavy(n=1073741824)");
    assert_eq!(Vec::from_iter(small.categories), ["a", "b", "smoke"]);
    assert_eq!(Vec::from_iter(big.categories), ["a", "b"]);
    assert_eq!(Vec::from_iter(big.needs.features), ["SHADER_F16", "SHADER_F64", "SUBGROUP"]);
    assert_eq!(Vec::from_iter(small.needs.limits.into_values()), [5]);
    assert_eq!(Vec::from_iter(big.needs.limits.into_values()), [5, 1 << 30]);
    assert_eq!((big.needs.memory, big.needs.exclusive), (2 << 30, true));
    assert!(!small.needs.exclusive && traits(HERE, "alone").needs.exclusive);
    let resolved = crate::declare::tests::registry(HERE).resolve("heavy(n=1)", false).unwrap();
    assert_eq!(resolved.requirements.clone().optional(u64::FEATURES), resolved.requirements);
});

scoped!(traits_are_shared {
    #[gputest(n = 0..200, memory(n % 40), category("even", if n.is_multiple_of(2)))]
    fn many(_: &Gpu, n: u64) { let _ = n; }
} => {
    assert_eq!((names(HERE).len(), catalog(HERE).traits.len()), (200, 40));
});

scoped!(odd_usage {
    #[gputest(type = [1], r#fn = [2], _hidden = [3])]
    fn r#loop(_: &Gpu, r#type: u8, mut r#fn: u8, _hidden: u8) { r#fn += r#type; let _ = r#fn; }
    // These are the names of options, of the function, and of variables in generated code.
    #[gputest(name = [1], values = [2], collector = [3], held_0 = [4], exclusive = [true])]
    fn values(_: &Gpu, name: u8, values: u8, collector: u8, held_0: u8, exclusive: bool) {
        let _ = (name, values, collector, held_0, exclusive);
    }
    #[gputest]
    #[cfg(not(test))]
    fn absent(_: &Gpu) {}
    #[cfg(not(test))]
    #[gputest]
    fn also_absent(_: &Gpu) {}
    macro_rules! family {
        ($function:ident, $type:ty, $values:expr, $feature:expr) => {
            #[gputest(name(concat!("M_", stringify!($function))), T = [$type], s = $values, requires($feature))]
            fn $function<T>(_: &Gpu, s: &str) { let _ = (s, size_of::<T>()); }
        };
    }
    family!(made, std::num::Wrapping<u8>, ["a"], SUBGROUP);
    mod nested {
        #[gputest_runtime::gputest]
        pub(super) fn inner(_: &crate::Gpu) -> Result<(), String> { Ok(()) }
    }
} => {
    assert_eq!(names(HERE), [
        "M_made(T=Wrapping_u8,s=a)",
        "inner",
        "loop(type=1,fn=2,_hidden=3)",
        "values(name=1,values=2,collector=3,held_0=4,exclusive=1)",
    ]);
});

scoped!(the_type_of_the_first_parameter_decides_where_a_test_runs {
    trait Backend {}
    impl Backend for Gpu {}
    type Elsewhere = crate::Host;

    #[gputest(requires(SUBGROUP), limits(max_bind_groups = 9), memory(5), exclusive)]
    fn on_the_host(_: &Elsewhere) {}

    #[gputest(requires(SUBGROUP))]
    fn behind_a_trait(_: &dyn Backend) {}

    #[gputest]
    fn generic_over_a_trait(_: &impl Backend) {}
} => {
    assert_eq!(names(HERE).len(), 3);
    let needs = traits(HERE, "on_the_host").needs;
    assert!(needs.host && needs.features.is_empty() && needs.limits.is_empty());
    assert_eq!((needs.memory, needs.exclusive), (5, true));

    let needs = traits(HERE, "behind_a_trait").needs;
    assert!(!needs.host && needs.features.contains("SUBGROUP"));
});
