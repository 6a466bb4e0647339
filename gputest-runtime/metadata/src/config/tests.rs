use proptest::prelude::*;

use super::*;

fn categories_under(toml: &str, declared: &[&str]) -> Vec<String> {
    let mut catalog = SuiteCatalog::from_names(["a(n=1)", "a(n=2)", "b"], []);
    catalog.traits[0].categories = declared.iter().map(|name| (*name).to_owned()).collect();
    toml::from_str::<Config>(toml)
        .unwrap()
        .categorize(&mut catalog);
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
    assert_eq!(
        categories_under(toml, &["smoke"]),
        [all, all, "extended regression"]
    );
}

#[test]
fn an_opt_in_case_is_in_no_tier() {
    let toml = "[category.slow]\nopt_in = true\ninclude = ['b, a(n=2)']";
    assert_eq!(
        categories_under(toml, &["extended"]),
        ["extended regression", "slow", "slow"]
    );
}

#[test]
fn mistakes_are_refused_with_their_cause() {
    let expect = "[[expect]]\nresult = 'fail'\n";
    for (toml, cause) in [
        ("[device]".to_owned(), "unknown field `device`"),
        (
            "devices.software = 'always'".to_owned(),
            "`fallback` or `never`",
        ),
        ("devices.memory = '0 B'".to_owned(), "more than 0"),
        (
            "category.smoke.opt_in = true".to_owned(),
            "cannot be opt-in",
        ),
        ("[category.'a b']".to_owned(), "cannot be a category"),
        ("category.x.include = ['a(n=1']".to_owned(), "never closed"),
        ("category.x.include = ['gl0::a']".to_owned(), "device label"),
        (
            "merge.require = [{ model = 'x' }]".to_owned(),
            "unknown field `model`",
        ),
        (
            "merge.pool.a = [{ device = '{x' }]".to_owned(),
            "unclosed alternate",
        ),
        (format!("{expect}cases = ['a']"), "missing field `reason`"),
        (format!("{expect}cases = ['a']\nreason = ' '"), "blank"),
        (
            format!("{expect}cases = []\nreason = 'x'"),
            "at least one case",
        ),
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
    let lavapipe = Device {
        name: "llvmpipe (LLVM 15)".into(),
        ..Device::default()
    };
    let gl = Device {
        backend: crate::device::Backend::Gl,
        ..lavapipe.clone()
    };
    assert_eq!(config.devices.memory, 1024);
    assert_eq!(
        config.skip_reason(&lavapipe, &catalog, 0).as_deref(),
        Some("why")
    );
    assert_eq!(config.skip_reason(&lavapipe, &catalog, 1), None);
    assert_eq!(config.skip_reason(&gl, &catalog, 0), None);
    assert_eq!(config.skip_reason(&Device::default(), &catalog, 0), None);
}

#[test]
fn the_first_entry_that_covers_a_case_decides() {
    let entries = [
        ("'b', 'a(n=1)'", "gl"),
        ("'b', 'a(n=1*)'", "vulkan"),
        ("'a'", "vulkan"),
    ];
    let mut toml = String::new();
    for (number, (cases, backend)) in entries.iter().enumerate() {
        toml += &format!(
            "[[expect]]\ncases = [{cases}]\non.backend = '{backend}'\nresult = 'skip'\n\
             reason = '{number}'\n"
        );
    }
    let config: Config = toml::from_str(&toml).unwrap();
    let catalog = SuiteCatalog::from_names(["a(n=1)", "a(n=21)", "c"], []);
    let reasons = [0, 1, 2].map(|case| config.skip_reason(&Device::default(), &catalog, case));
    assert_eq!(reasons, [Some("1".into()), Some("2".into()), None]);
}

#[test]
fn a_pool_joins_models_but_never_backends_or_software() {
    let rules = toml::from_str::<Config>("merge.pool.lab = [{ device = 'a*' }, { os = 'macos' }]");
    let rules = rules.unwrap().merge;
    let model = |name: &str| Device {
        name: name.into(),
        vendor: "v".into(),
        ..Device::default()
    };
    let devices = [
        model("A100"),
        Device {
            os: "macos".into(),
            ..model("M2")
        },
        model("H100"),
        Device {
            backend: crate::device::Backend::Gl,
            ..model("A100")
        },
        Device {
            software: true,
            ..model("A cpu")
        },
    ];
    assert_eq!(
        devices.map(|device| rules.class_of(&device)),
        [
            "vulkan lab",
            "vulkan lab",
            "vulkan v H100",
            "gl lab",
            "vulkan lab (software)"
        ]
    );
}

/// A file with every key, in which `$0` to `$5` stand for texts.
const EVERY_KEY: &str = "[devices]\nsoftware = 'never'\nmemory = '$0'\n\
    [category.'$1']\ninclude = ['$2']\nexclude = ['b']\nopt_in = true\n\
    [[expect]]\ncases = ['$3']\non = { device = '$4' }\nresult = 'skip'\nmessage = '$5'\nreason = 'r'\n\
    [merge]\nrequire = [{ vendor = '$4' }]\npool.x = [{ os = '$5' }]\n";

proptest! {
    #![proptest_config(ProptestConfig {
        cases: 1000,
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn any_file_is_refused_or_means_the_same_to_a_worker(
        place in 0..6usize,
        odd in r#"[ab(n=1)*?{},\[\]\\ é'\n.-]{0,8}|[0-9]{1,25}(e[0-9]{1,3})? ?[EK]i?B|\PC{0,4}"#,
        keep in prop_oneof![3 => Just(usize::MAX), 1 => 0..300usize],
    ) {
        let mut texts = ["1 GiB", "slow", "a", "a(n=1)", "*", "*"];
        texts[place] = &odd;
        let mut text = EVERY_KEY.to_owned();
        for (index, filling) in texts.into_iter().enumerate() {
            text = text.replace(&format!("${index}"), filling);
        }
        let text: String = text.chars().take(keep).collect();

        let meaning = |config: &Config| {
            let mut catalog = SuiteCatalog::from_names(["a(n=1)", "a(n=2)", "b"], []);
            config.categorize(&mut catalog);
            let device = Device::default();
            (config.skip_reason(&device, &catalog, 0), config.merge.class_of(&device), catalog)
        };
        match Config::parse(&text, FILE_NAME.into()) {
            Ok(config) => {
                let sent = serde_json::from_str(&serde_json::to_string(&config).unwrap());
                prop_assert_eq!(meaning(&sent.unwrap()), meaning(&config));
            }
            Err(error) => prop_assert!(error.to_string().starts_with("gputest.toml is not valid")),
        }
    }
}
