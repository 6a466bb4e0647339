use super::*;

fn categories_under(toml: &str, declared: &[&str]) -> Vec<String> {
    let mut catalog = SuiteCatalog::from_names(["a(n=1)", "a(n=2)", "b"], []);
    catalog.traits[0].categories = declared.iter().map(|name| (*name).to_owned()).collect();
    toml::from_str::<Config>(toml).unwrap().categorize(&mut catalog);
    let of_case = |case| category::in_order(&catalog.traits(case).categories).join(" ");
    catalog.cases.iter().map(of_case).collect()
}

#[test]
fn each_tier_holds_the_one_before() {
    let toml = "category.smoke.include = ['a']\ncategory.smoke.exclude = ['a(n=2)']";
    assert_eq!(
        categories_under(toml, &[]),
        ["smoke extended regression", "regression", "regression"]
    );
    let toml = "category.smoke.exclude = ['b']\ncategory.extended.exclude = ['a(n=1)']";
    let all = "smoke extended regression";
    assert_eq!(categories_under(toml, &["smoke"]), [all, all, "extended regression"]);
}

#[test]
fn an_opt_in_case_is_in_no_tier() {
    let toml = "[category.slow]\nopt_in = true\ninclude = ['b, a(n=2)']";
    assert_eq!(categories_under(toml, &["extended"]), ["extended regression", "slow", "slow"]);
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let expect = "[[expect]]\nresult = 'fail'\n";
    for (toml, cause) in [
        ("[device]".to_owned(), "unknown field `device`"),
        ("devices.software = 'always'".to_owned(), "`fallback` or `never`"),
        ("devices.memory = '0 B'".to_owned(), "more than 0"),
        ("category.smoke.opt_in = true".to_owned(), "cannot be opt-in"),
        ("[category.'a b']".to_owned(), "cannot be a category"),
        ("category.x.include = ['a(n=1']".to_owned(), "never closed"),
        ("category.x.include = ['gl0::a']".to_owned(), "device label"),
        (format!("{expect}cases = ['a']"), "missing field `reason`"),
        (format!("{expect}cases = ['a']\nreason = ' '"), "blank"),
        (format!("{expect}cases = []\nreason = 'x'"), "at least one case"),
    ] {
        let error = toml::from_str::<Config>(&toml).unwrap_err().to_string();
        assert!(error.contains(cause), "{toml}: {error}");
    }
}

#[test]
fn an_expectation_covers_only_its_devices_and_survives_the_trip_to_a_worker() {
    let toml = "devices.memory = '1 KiB'\n[[expect]]\ncases = ['a(n=1)']\nresult = 'skip'\n\
                reason = 'why'\non = { backend = 'vulkan', device = 'LLVMpipe*' }";
    let config: Config = toml::from_str(toml).unwrap();
    let config: Config = serde_json::from_str(&serde_json::to_string(&config).unwrap()).unwrap();
    let catalog = SuiteCatalog::from_names(["a(n=1)", "a(n=2)"], []);
    let lavapipe = Device { name: "llvmpipe (LLVM 15)".into(), ..Device::default() };
    let gl = Device { backend: crate::device::Backend::Gl, ..lavapipe.clone() };
    assert_eq!(config.devices.memory, 1024);
    assert_eq!(config.skip_reason(&lavapipe, &catalog, 0).as_deref(), Some("why"));
    assert_eq!(config.skip_reason(&lavapipe, &catalog, 1), None);
    assert_eq!(config.skip_reason(&gl, &catalog, 0), None);
    assert_eq!(config.skip_reason(&Device::default(), &catalog, 0), None);
}
