//! Scans the bytes of a fact file eight at a time (SWAR: SIMD within a register).

const MAX_PREFIX_LENGTH: usize = 24;
type Words = [u64; MAX_PREFIX_LENGTH / 8];

/// The buffers for reading files, which are reused from one file to the next.
#[derive(Clone, Debug, Default)]
pub(crate) struct ReadBuffer {
    pub(super) bytes: Vec<u8>,
    /// For each interner index, that term's text as the last cell of a line, with the line break.
    pub(super) last_cells: Vec<BytePrefix>,
}

/// A short byte string to match at the start of a text. The default matches nothing.
#[derive(Clone, Copy, Debug)]
pub(super) struct BytePrefix {
    words: Words,
    masks: Words,
    len: usize,
}

impl Default for BytePrefix {
    fn default() -> BytePrefix {
        BytePrefix { words: [1; _], masks: [0; _], len: 0 }
    }
}

#[inline]
fn to_words(bytes: &[u8; MAX_PREFIX_LENGTH]) -> Words {
    std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]))
}

impl BytePrefix {
    /// `text[..len]`, or the default unless `len <= MAX_PREFIX_LENGTH <= text.len()`.
    #[inline]
    pub fn new(text: &[u8], len: usize) -> BytePrefix {
        const ONES_THEN_ZEROS: &[u8] = [[0xff; MAX_PREFIX_LENGTH], [0; _]].as_flattened();
        let offset = MAX_PREFIX_LENGTH.checked_sub(len);
        let mask = offset.and_then(|offset| ONES_THEN_ZEROS[offset..].first_chunk());
        let Some((bytes, mask)) = text.first_chunk().zip(mask) else { return Self::default() };
        let (words, masks) = (to_words(bytes), to_words(mask));
        BytePrefix { words: std::array::from_fn(|index| words[index] & masks[index]), masks, len }
    }

    /// The rest of `text` after this prefix. A text shorter than `MAX_PREFIX_LENGTH` never matches.
    #[inline]
    pub fn strip<'a>(&self, text: &'a [u8]) -> Option<&'a [u8]> {
        let words = to_words(text.first_chunk()?);
        let differences = (0..words.len()).map(|i| words[i] & self.masks[i] ^ self.words[i]);
        (differences.fold(0, |union, bits| union | bits) == 0).then(|| &text[self.len..])
    }
}

/// The number of bytes before the first double quote or control character.
#[inline]
pub(super) fn count_plain_bytes(text: &[u8]) -> usize {
    const ONES: u64 = u64::from_le_bytes([1; 8]);
    // The lowest set bit of the result is in the first byte of `word` that is less than `limit`.
    let below = |word: u64, limit: u64| word.wrapping_sub(ONES * limit) & !word & (ONES * 0x80);
    let (chunks, tail) = text.as_chunks();
    for (index, &chunk) in chunks.iter().enumerate() {
        let word = u64::from_le_bytes(chunk);
        let special = below(word, b' '.into()) | below(word ^ (ONES * u64::from(b'"')), 1);
        if special != 0 {
            return index * 8 + special.trailing_zeros() as usize / 8;
        }
    }
    chunks.len() * 8 + tail.iter().take_while(|&&byte| byte >= b' ' && byte != b'"').count()
}
