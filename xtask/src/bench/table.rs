//! The figures as a Markdown table, printed a row at a time.

pub enum Target {
    None,
    AtLeast(f64),
    AtMost(f64),
}

pub struct Table {
    misses: usize,
}

impl Table {
    pub fn new() -> Self {
        println!("| what | measured | target |\n|---|---|---|");
        Self { misses: 0 }
    }

    pub fn row(&mut self, what: &str, measured: f64, target: Target) {
        let (target, met) = match target {
            Target::None => (String::new(), true),
            Target::AtLeast(least) => (format!("{} or more", rounded(least)), measured >= least),
            Target::AtMost(most) => (format!("{} or less", rounded(most)), measured <= most),
        };
        self.misses += usize::from(!met);
        println!(
            "| {what} | {} | {target}{} |",
            rounded(measured),
            if met { "" } else { ": MISSED" }
        );
    }

    pub fn all_met(&self) -> bool {
        self.misses == 0
    }
}

fn rounded(number: f64) -> String {
    let decimals = [100.0, 10.0]
        .iter()
        .filter(|&&bound| number < bound)
        .count();
    format!("{number:.decimals$}")
}
