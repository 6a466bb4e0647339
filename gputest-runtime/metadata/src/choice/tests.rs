use super::*;

fn adapter(label: &str, pci: Option<&str>) -> Device {
    let Label {
        backend, software, ..
    } = label.parse().unwrap();
    let name = if software {
        "llvmpipe (LLVM)"
    } else {
        "Card 9000"
    };
    Device {
        label: label.into(),
        backend,
        software,
        name: name.to_owned(),
        pci: pci.map(Into::into),
        ..Device::default()
    }
}

fn choose(found: &[Device], wanted: &[&str], models: &[&str], software: SoftwareRule) -> String {
    let wanted = wanted.iter().map(|text| text.parse().unwrap()).collect();
    let models = models
        .iter()
        .map(|text| Pattern::caseless(text).unwrap())
        .collect();
    let wishes = Wishes {
        wanted,
        models,
        software,
    };
    match wishes.choose(found) {
        Ok(choice) => {
            let labels: Vec<_> = choice
                .devices
                .into_iter()
                .map(|device| device.label)
                .collect();
            labels.join(" ")
        }
        Err(error) => error.to_string(),
    }
}

#[test]
fn hardware_comes_first_and_twins_are_told_apart_by_address() {
    let broken = Device {
        unusable: Some("lost".into()),
        ..adapter("gl0", None)
    };
    let found = [
        adapter("vulkan0", Some("0000:3b:00.0")),
        adapter("vulkan1", Some("0000:81:00.0")),
        adapter("vulkan-sw0", None),
        broken,
    ];
    let choose = |wanted, models| choose(&found, wanted, models, SoftwareRule::Fallback);
    assert_eq!(choose(&[], &[]), "vulkan0 vulkan1");
    assert_eq!(choose(&[], &["0000:3B:00.0"]), "vulkan0");
    assert_eq!(choose(&[], &["81:00.0"]), "vulkan1");
    assert_eq!(
        choose(&["Vulkan1", "vulkan-sw0"], &[]),
        "vulkan1 vulkan-sw0"
    );
    assert_eq!(
        choose(&["vulkan", "gl"], &[]),
        "no usable adapter matches `gl`"
    );
    assert_eq!(
        choose(&[], &["card*", "rtx*"]),
        "no usable adapter matches `rtx*`"
    );
}

#[test]
fn only_linux_is_advised_to_use_apt() {
    let advised = ["linux", "macos", "windows", "freebsd"].map(driver_advice);
    assert_eq!(
        advised.map(|advice| advice.contains("apt-get")),
        [true, false, false, false]
    );
}

#[test]
fn software_never_stands_in_unasked_under_ci() {
    let found = [adapter("vulkan-sw0", None), adapter("gl-sw0", None)];
    assert_eq!(
        choose(&found, &[], &[], SoftwareRule::Fallback),
        "vulkan-sw0 gl-sw0"
    );
    assert!(choose(&found, &["vulkan"], &[], SoftwareRule::NotUnderCi).contains("under CI"));
    assert_eq!(
        choose(&found, &["gl-sw0"], &[], SoftwareRule::NotUnderCi),
        "gl-sw0"
    );
    assert!(
        choose(&found, &["gl-sw0"], &[], SoftwareRule::Forbidden).contains("--require-hardware")
    );
    assert!(choose(&found, &["vulkan0"], &[], SoftwareRule::Fallback).contains("`vulkan0`"));
    assert_eq!(
        choose(&[], &[], &[], SoftwareRule::Fallback),
        "no usable GPU adapter was found"
    );
}

#[test]
fn the_host_and_the_adapters_each_run_if_they_are_named_or_nothing_is() {
    let allowed = |entries: &[&str]| {
        let wishes = Wishes {
            wanted: entries.iter().map(|entry| entry.parse().unwrap()).collect(),
            ..Wishes::default()
        };
        (wishes.allow_adapters(), wishes.allow_the_host())
    };
    assert_eq!(allowed(&[]), (true, true));
    assert_eq!(allowed(&["vulkan"]), (true, false));
    assert_eq!(allowed(&["HOST"]), (false, true));
    assert_eq!(allowed(&["host", "gl0"]), (true, true));
}
