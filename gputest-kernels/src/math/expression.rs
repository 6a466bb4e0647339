//! The WGSL expression that a check evaluates.

/// Returns a call of `function` with these variables.
pub fn call(function: &str, arguments: &[&str]) -> String {
    format!("{function}({})", arguments.join(", "))
}

/// Returns the expression that a user meant by `text`. A function's name alone means a call of it.
pub fn from_user(text: &str, arguments: &[&str]) -> String {
    let is_name = text
        .chars()
        .all(|letter| letter.is_alphanumeric() || letter == '_');
    // The name of an argument is already an expression.
    if is_name && !arguments.contains(&text) {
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
