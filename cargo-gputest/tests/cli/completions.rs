//! Shell completions.

use crate::support::{Ran, Workspace};

#[test]
fn bash_completes_commands_and_their_flags() {
    let workspace = Workspace::empty();
    // This calls the function that the script has registered, as bash does at a tab.
    let complete = |words: &str| {
        let script = format!(
            r#"eval "$(cargo-gputest completions bash)"
            COMP_WORDS=({words}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1))
            read -r -a spec <<< "$(complete -p cargo-gputest)"
            "${{spec[-2]}}" cargo-gputest "${{COMP_WORDS[-1]}}" "${{COMP_WORDS[-2]}}"
            echo "${{COMPREPLY[@]}}""#
        );
        Ran::of(workspace.command("bash").args(["-c", &script]))
            .exits(0)
            .stdout
    };
    assert_eq!(complete("cargo-gputest mer"), "merge\n");
    assert_eq!(complete("cargo-gputest --part"), "--partition\n");
    assert_eq!(complete("cargo-gputest merge --ju"), "--junit\n");
}

#[test]
fn no_script_claims_cargo_itself() {
    let workspace = Workspace::empty();
    workspace
        .gputest("completions zsh")
        .exits(0)
        .prints("#compdef cargo-gputest\n");
    workspace
        .gputest("completions fish")
        .exits(0)
        .prints("complete -c cargo-gputest ");
}
