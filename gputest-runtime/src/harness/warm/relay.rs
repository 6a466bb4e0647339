//! Passing a case's output on to nextest, which keeps all that it is given in memory.

use std::io::{self, Write};

/// How much of a case's output is passed on as it comes.
const HEAD: usize = 1 << 20;

/// How much of the end of a case's output is kept, for its record and for nextest.
const TAIL: usize = 64 * 1024;

/// Adds `text` to `tail`, and keeps only the end. Returns how many bytes were dropped.
pub fn keep_end(tail: &mut String, text: &str) -> usize {
    tail.push_str(text);
    let surplus = tail.ceil_char_boundary(tail.len().saturating_sub(TAIL));
    tail.drain(..surplus);
    surplus
}

/// Writes the beginning and the end of a text that comes in pieces.
pub struct Relay<W> {
    sink: W,
    room: usize,
    tail: String,
    dropped: usize,
}

impl<W: Write> Relay<W> {
    /// Unless the sink `holds` what it is given, nothing is left out.
    pub fn new(sink: W, holds: bool) -> Self {
        Self {
            sink,
            room: if holds { HEAD } else { usize::MAX },
            tail: String::new(),
            dropped: 0,
        }
    }

    pub fn add(&mut self, text: &str) -> io::Result<()> {
        let (head, rest) = text.split_at(text.ceil_char_boundary(self.room));
        self.room = self.room.saturating_sub(head.len());
        self.dropped += keep_end(&mut self.tail, rest);
        self.sink.write_all(head.as_bytes())?;
        self.sink.flush()
    }

    pub fn finish(mut self) -> io::Result<()> {
        if self.dropped > 0 {
            let help = "nextest's --no-capture shows them";
            writeln!(
                self.sink,
                "\n[{} bytes of output are left out here: {help}]",
                self.dropped
            )?;
        }
        self.sink.write_all(self.tail.as_bytes())?;
        self.sink.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn relayed(text: &str, holds: bool) -> String {
        let mut sink = Vec::new();
        let mut relay = Relay::new(&mut sink, holds);
        text.split_inclusive('\n')
            .for_each(|line| relay.add(line).unwrap());
        relay.finish().unwrap();
        String::from_utf8(sink).unwrap()
    }

    #[test]
    fn only_the_middle_of_a_long_text_is_left_out() {
        let lines = |count| format!("first\n{}last\n", ("é".repeat(500) + "\n").repeat(count));
        assert!(relayed(&lines(1100), true) == lines(1100));
        assert!(relayed(&lines(3000), false) == lines(3000));

        let cut = relayed(&lines(3000), true);
        assert!(cut.starts_with("first\n") && cut.ends_with("last\n") && cut.contains("left out"));
        assert!(cut.len() < HEAD + TAIL + 100);
    }
}
