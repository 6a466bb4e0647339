//! Passing a case's output on to nextest, which keeps all that it is given in memory.

use std::io::{self, Write};

/// How much of a case's output is passed on as it comes.
const HEAD_BYTES: usize = 1 << 20;

/// How much of the end of a case's output is kept, for its record and for nextest.
const TAIL_BYTES: usize = 64 * 1024;

/// Adds `text` to `tail`, and keeps only the end. Returns how many bytes were dropped.
pub fn keep_end(tail: &mut String, text: &str) -> usize {
    tail.push_str(text);
    let surplus = tail.ceil_char_boundary(tail.len().saturating_sub(TAIL_BYTES));
    tail.drain(..surplus);
    surplus
}

/// Writes the beginning and the end of a text that comes in pieces.
pub struct AbridgedOutput<W> {
    sink: W,
    /// How many more bytes are written as they come.
    room: usize,
    /// The end of what came after those.
    tail: String,
    /// How many bytes lay between the two.
    dropped: usize,
}

impl<W: Write> AbridgedOutput<W> {
    /// Nothing is left out unless the sink `is_captured`, and so keeps all that it is given.
    pub fn new(sink: W, is_captured: bool) -> Self {
        Self {
            sink,
            room: if is_captured { HEAD_BYTES } else { usize::MAX },
            tail: String::new(),
            dropped: 0,
        }
    }

    /// Takes the next piece of the text.
    pub fn add(&mut self, text: &str) -> io::Result<()> {
        let (head, rest) = text.split_at(text.ceil_char_boundary(self.room));
        self.room = self.room.saturating_sub(head.len());
        self.dropped += keep_end(&mut self.tail, rest);
        self.sink.write_all(head.as_bytes())?;
        self.sink.flush()
    }

    /// Writes the end of the text, and how much before it was left out.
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

    fn abridged(text: &str, is_captured: bool) -> String {
        let mut sink = Vec::new();
        let mut output = AbridgedOutput::new(&mut sink, is_captured);
        for line in text.split_inclusive('\n') {
            output.add(line).unwrap();
        }
        output.finish().unwrap();
        String::from_utf8(sink).unwrap()
    }

    #[test]
    fn only_the_middle_of_a_long_text_is_left_out() {
        let lines = |count| format!("first\n{}last\n", ("é".repeat(500) + "\n").repeat(count));
        // `assert_eq` would print megabytes on a failure.
        assert!(abridged(&lines(1100), true) == lines(1100));
        assert!(abridged(&lines(3000), false) == lines(3000));

        let cut = abridged(&lines(3000), true);
        assert!(cut.starts_with("first\n") && cut.ends_with("last\n") && cut.contains("left out"));
        assert!(cut.len() < HEAD_BYTES + TAIL_BYTES + 100);
    }
}
