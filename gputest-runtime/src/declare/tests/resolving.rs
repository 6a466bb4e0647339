use std::sync::atomic::{AtomicUsize, Ordering};

use super::{assert_says, names, registry, scoped, traits};
use crate::declare::{DeclareError, Registry};
use crate::prelude::*;

fn refusal(module: &'static str, name: &str, adhoc: bool) -> String {
    registry(module)
        .resolve(name, adhoc)
        .err()
        .expect("it resolved")
        .diagnostic()
        .to_string()
}

scoped!(any_spelling_gives_the_canonical_name {
    #[gputest(T = [f32], n = [1000], eps = [1e-6], default(v = 0))]
    fn f<T>(_: &Gpu, n: u32, eps: f32, v: u8) { let _ = (n, eps, v, size_of::<T>()); }
} => {
    for name in ["f(eps=0.000001,n=1e3,T=f32)", "f(T=f32,n=01000,eps=1e-6,v=0.0)"] {
        assert_eq!(registry(HERE).resolve(name, false).unwrap().name, "f(T=f32,n=1000,eps=1e-6)");
    }
    let other = "f(T=f32,n=7,eps=0.5,v=2)";
    assert_eq!(registry(HERE).resolve(other, true).unwrap().name, other);
    assert_says(&refusal(HERE, other, false), &["not a declared case", "--adhoc"]);
});

scoped!(errors_say_what_is_accepted {
    #[derive(Clone, Param)]
    enum Mode { Normal, Neox }
    #[gputest(T = [f32, f16], n = [2], mode = [Mode::Normal], requires_with(|n, _| {
        assert!(n % 2 == 0, "n must be even");
        Requirements::new()
    }))]
    fn f<T>(_: &Gpu, n: u8, mode: Mode) { let _ = (n, mode, size_of::<T>()); }
} => {
    for (name, part) in [
        ("f(T=f64,n=2,mode=neox)", "`T` cannot be `f64`: it must be one of f32, f16"),
        ("f(T=f32,n=256,mode=neox)", "`n` cannot be `256`: it must be an integer from 0 to 255"),
        ("f(T=f32,n=2,mode=x)", "one of normal, neox"),
        ("f(T=f32,n=3,mode=neox)", "n must be even"),
        ("f(T=f32,n=2,mood=neox)", "no key `mood`: the function's keys are (T, n, mode)"),
        ("f(n=2)", "needs a value for `T`, `mode`"),
        ("f(n=2", "not a case name"),
        ("g", "no family `g`"),
    ] {
        assert_says(&refusal(HERE, name, true), &[part]);
    }
});

scoped!(a_family_is_enumerated_at_most_once {
    static CALLS: AtomicUsize = AtomicUsize::new(0);
    #[gputest(n = { CALLS.fetch_add(1, Ordering::Relaxed); [1, 2] })]
    fn counted(_: &Gpu, n: u8) { let _ = n; }
    #[gputest(n = 0..)]
    fn endless(_: &Gpu, n: u64) { let _ = n; }
} => {
    let mut registry = registry(HERE);
    registry.resolve("counted(n=1)", true).unwrap();
    registry.resolve("endless(n=1)", true).unwrap();
    assert_eq!(CALLS.load(Ordering::Relaxed), 0);
    registry.resolve("counted(n=1)", false).unwrap();
    registry.resolve("counted(n=2)", false).unwrap();
    assert_eq!(CALLS.load(Ordering::Relaxed), 1);
});

scoped!(the_function_that_declares_a_name_owns_it {
    #[gputest(name("F"), a = [1], b = [2], memory(1))]
    fn first(_: &Gpu, a: u8, b: u8) { let _ = (a, b); }
    #[gputest(name("F"), a = [1], b = [2], memory(2))]
    fn swapped(_: &Gpu, b: u8, a: u8) { let _ = (a, b); }
    #[gputest(name("F"), a = [3], b = [4], memory(3))]
    fn wide(_: &Gpu, a: u16, b: u16) { let _ = (a, b); }
} => {
    assert_eq!(names(HERE), ["F(a=1,b=2)", "F(a=3,b=4)", "F(b=2,a=1)"]);
    for (name, owner) in [("F(a=1,b=2)", 1), ("F(b=2,a=1)", 2), ("F(b=4,a=3)", 3), ("F(a=300,b=0)", 3)] {
        assert_eq!(registry(HERE).resolve(name, true).unwrap().requirements.needs().memory, owner);
    }
    assert_says(&refusal(HERE, "F(a=9,b=9)", true), &["none of them declares it"]);
});

mod library {
    pub(super) mod math {
        #[crate::gputest]
        fn in_math(_: &crate::Gpu) {}
    }
    pub(super) mod mathematics {
        #[crate::gputest]
        fn in_mathematics(_: &crate::Gpu) {}
    }
}

#[test]
fn only_the_modules_asked_for_register_cases() {
    let count = |modules| Registry::new(modules).map(|found| found.catalog().unwrap().cases.len());
    assert_eq!(count(&["suite"]).unwrap(), 0);
    assert_eq!(
        count(&["suite", concat!(module_path!(), "::library")]).unwrap(),
        2
    );
    assert_eq!(
        count(&["suite", concat!(module_path!(), " :: library :: math")]).unwrap(),
        1
    );
    assert!(matches!(
        count(&["suite", "elsewhere"]),
        Err(DeclareError::EmptyModule(_))
    ));
}

#[test]
#[should_panic(expected = "the test returned an error: \"wrong\"")]
fn a_returned_error_is_a_failure() {
    use crate::__private::TestReturn;
    Ok::<(), &str>(()).panic_on_error();
    Err::<(), &str>("wrong").panic_on_error();
}

scoped!(shared_keys {
    #[derive(Clone, Debug, PartialEq, crate::Params)]
    struct Size {
        #[param(alias = "len")]
        n: usize,
    }

    #[derive(Clone, Debug, PartialEq, crate::Params)]
    struct Sum {
        #[param(flatten)]
        size: Size,
        #[param(default = false)]
        odd: bool,
    }

    #[crate::gputest(
        cases(["n=3", "odd=1,len=5"].map(Sum::from_keys)),
        requires_with(|sum: &Sum| Requirements::new().skip_if(sum.odd, "it is odd")),
    )]
    fn sum(_: &Gpu, _sum: &Sum) {}
} => {
    assert_eq!(names(HERE), ["sum(n=3)", "sum(n=5,odd=1)"]);
    assert_eq!(traits(HERE, "sum(n=3)").needs.unsupported, None);
    assert_eq!(traits(HERE, "sum(n=5,odd=1)").needs.unsupported.unwrap(), "it is odd");

    let resolve = |name| registry(HERE).resolve(name, true).map(|case| case.name);
    assert_eq!(resolve("sum(len=7)").unwrap(), "sum(n=7)");
    let twice = resolve("sum(len=7,n=7)").unwrap_err().diagnostic().to_string();
    assert_says(&twice, &["the key `n` appears twice"]);
});
