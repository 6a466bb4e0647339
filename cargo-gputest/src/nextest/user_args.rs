//! The user's own arguments for `nextest run`.

/// With any of these the user wants to see what nextest prints.
const DISPLAY_FLAGS: [&str; 10] = [
    "--no-capture",
    "--nocapture",
    "--status-level",
    "--final-status-level",
    "--success-output",
    "--failure-output",
    "--show-progress",
    "--verbose",
    "--help",
    "-h",
];

const FILTERSET_FLAGS: [&str; 3] = ["--filterset", "--filter-expr", "-E"];

/// What the user put after `--`.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct UserArgs {
    /// The filtersets, which are kept apart because nextest would take their union with ours.
    pub filtersets: Vec<String>,
    /// All else, which nextest gets as it is.
    pub(super) rest: Vec<String>,
}

impl UserArgs {
    pub fn new(args: &[String]) -> Self {
        let mut user = Self::default();
        let mut args = args.iter();
        while let Some(arg) = args.next() {
            let Some(attached) = FILTERSET_FLAGS
                .iter()
                .find_map(|flag| arg.strip_prefix(flag))
            else {
                user.rest.push(arg.clone());
                continue;
            };
            if !attached.is_empty() {
                user.filtersets
                    .push(attached.trim_start_matches('=').to_owned());
            } else if let Some(value) = args.next() {
                user.filtersets.push(value.clone());
            } else {
                // The flag lacks its value, which nextest will say.
                user.rest.push(arg.clone());
            }
        }
        user
    }

    /// Whether the user wants to see what nextest prints.
    pub fn shows_nextest(&self) -> bool {
        self.has_any(&DISPLAY_FLAGS)
    }

    /// Whether one of `flags` is among the arguments, with or without a value.
    pub(super) fn has_any(&self, flags: &[&str]) -> bool {
        self.rest.iter().any(|arg| {
            let (flag, _value) = arg.split_once('=').unwrap_or((arg, ""));
            flags.contains(&flag)
        })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn filtersets_are_taken_out_in_every_spelling() {
        let args = [
            "-E",
            "a()",
            "--retries",
            "2",
            "-Eb()",
            "--filterset=c()",
            "--filter-expr",
            "d()",
        ];
        let user = UserArgs::new(&args.map(String::from));
        assert_eq!(user.filtersets, ["a()", "b()", "c()", "d()"]);
        assert_eq!(user.rest, ["--retries", "2"]);
    }
}
