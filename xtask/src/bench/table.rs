//! The figures as a Markdown table, printed a row at a time.

/// What a figure must be for the benchmark to pass.
#[derive(Clone, Copy)]
pub enum Target {
    None,
    AtLeast(f64),
    AtMost(f64),
}

impl Target {
    fn is_met_by(&self, measured: f64) -> bool {
        match *self {
            Self::None => true,
            Self::AtLeast(least) => measured >= least,
            Self::AtMost(most) => measured <= most,
        }
    }

    fn describe(&self) -> String {
        match *self {
            Self::None => String::new(),
            Self::AtLeast(least) => format!("{} or more", rounded(least)),
            Self::AtMost(most) => format!("{} or less", rounded(most)),
        }
    }
}

pub struct Table {
    misses: usize,
}

impl Table {
    /// Prints the head of the table.
    pub fn new() -> Self {
        println!("| what | measured | target |\n|---|---|---|");
        Self { misses: 0 }
    }

    pub fn row(&mut self, what: &str, measured: f64, target: Target) {
        let mut target_cell = target.describe();
        if !target.is_met_by(measured) {
            self.misses += 1;
            target_cell += ": MISSED";
        }
        println!("| {what} | {} | {target_cell} |", rounded(measured));
    }

    pub fn all_met(&self) -> bool {
        self.misses == 0
    }
}

/// A number with about three significant digits.
fn rounded(number: f64) -> String {
    if number < 10.0 {
        format!("{number:.2}")
    } else if number < 100.0 {
        format!("{number:.1}")
    } else {
        format!("{number:.0}")
    }
}
