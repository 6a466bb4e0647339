//! The WGSL expression that a check evaluates.

/// A call of `function` with these variables.
pub fn call(function: &str, arguments: &[&str]) -> String {
    format!("{function}({})", arguments.join(", "))
}

/// `text` itself, unless it is only a function's name: then a call of that.
pub fn from_user(text: &str, arguments: &[&str]) -> String {
    let is_word = text.chars().all(|c| c.is_alphanumeric() || c == '_');
    if is_word && !arguments.contains(&text) {
        call(text, arguments)
    } else {
        text.to_owned()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_name_that_is_no_argument_is_called() {
        let found = ["my_atan2", "x", "-x", "f(x)"].map(|text| from_user(text, &["y", "x"]));
        assert_eq!(found, ["my_atan2(y, x)", "x", "-x", "f(x)"]);
    }
}
