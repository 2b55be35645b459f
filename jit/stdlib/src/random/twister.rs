//! The Mersenne Twister, MT19937.

const WORDS: usize = 624;
const SHIFT: usize = 397;

#[derive(Clone)]
pub struct Twister {
    state: [u32; WORDS],
    next: usize,
    /// Whether to repeat the mistake that PHP made before 7.1.
    pub is_legacy: bool,
}

impl Twister {
    pub fn new(seed: u32, is_legacy: bool) -> Self {
        let mut state = [seed; WORDS];
        for index in 1..WORDS {
            let previous = state[index - 1];
            state[index] = (previous ^ previous >> 30).wrapping_mul(1_812_433_253).wrapping_add(index as u32);
        }
        Self { state, next: WORDS, is_legacy }
    }

    fn twist(&mut self) {
        for index in 0..WORDS {
            let (upper, lower) = (self.state[index], self.state[(index + 1) % WORDS]);
            let odd = if self.is_legacy { upper } else { lower } & 1;
            let mixed = (upper & 1 << 31 | lower & !(1 << 31)) >> 1;
            self.state[index] = self.state[(index + SHIFT) % WORDS] ^ mixed ^ (odd * 0x9908_b0df);
        }
        self.next = 0;
    }

    #[inline]
    pub fn generate(&mut self) -> u32 {
        if self.next == WORDS {
            self.twist();
        }
        let mut word = self.state[self.next];
        self.next += 1;
        word ^= word >> 11;
        word ^= word << 7 & 0x9d2c_5680;
        word ^= word << 15 & 0xefc6_0000;
        word ^ word >> 18
    }
}
