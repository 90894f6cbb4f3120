//! Splits a stream into lines in bounded memory.

pub struct Lines {
    pending: Vec<u8>,
    longest: usize,
}

impl Lines {
    /// Of a line longer than `longest` bytes, only the start is passed on.
    pub fn new(longest: usize) -> Self {
        Self { pending: Vec::new(), longest }
    }

    /// Passes each line that `bytes` completes to `take`, without its newline.
    pub fn feed(&mut self, mut bytes: &[u8], mut take: impl FnMut(&[u8])) {
        while let Some(end) = memchr::memchr(b'\n', bytes) {
            if self.pending.is_empty() {
                take(&bytes[..end.min(self.longest)]);
            } else {
                self.keep(&bytes[..end]);
                take(&self.pending);
                self.pending.clear();
            }
            bytes = &bytes[end + 1..];
        }
        self.keep(bytes);
    }

    /// Passes on a last line that has no newline.
    pub fn finish(self, take: impl FnOnce(&[u8])) {
        if !self.pending.is_empty() {
            take(&self.pending);
        }
    }

    fn keep(&mut self, bytes: &[u8]) {
        let room = self.longest - self.pending.len();
        self.pending.extend_from_slice(&bytes[..bytes.len().min(room)]);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn lines_are_the_same_wherever_the_chunks_break() {
        for size in 1..20 {
            let mut lines = Lines::new(4);
            let mut seen = Vec::new();
            for chunk in b"ab\n\ntoo long\nend".chunks(size) {
                lines.feed(chunk, |line| seen.push(line.to_vec()));
            }
            lines.finish(|line| seen.push(line.to_vec()));
            assert_eq!(seen, [&b"ab"[..], b"", b"too ", b"end"]);
        }
    }
}
