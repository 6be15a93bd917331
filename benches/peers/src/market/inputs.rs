//! Seeded messages of `market.xml` as a program holds them, and the sum that every reader makes of them.

pub type Encoder<Input> = fn(&Input, &mut [u8]) -> Option<usize>;
pub type Decoder = fn(&[u8]) -> Option<u64>;

pub const NO_PRICE: i64 = i64::MAX;
pub const NO_SIZE: u32 = u32::MAX;

pub struct Order {
    pub client_id: [u8; 16],
    pub account: [u8; 10],
    pub ticker: [u8; 8],
    pub side: u8,
    pub time: u64,
    pub price: Option<i64>,
    pub size: u32,
    pub shown: Option<u32>,
}

pub struct Book {
    pub time: u64,
    pub sequence: u32,
    pub levels: Vec<Level>,
}

pub struct Level {
    pub price: Option<i64>,
    pub size: u32,
    pub shown: Option<u32>,
    pub side: u8,
}

pub struct Basket {
    pub time: u64,
    pub legs: Vec<Leg>,
    pub note: Vec<u8>,
}

pub struct Leg {
    pub ticker: [u8; 8],
    pub fills: Vec<(i64, u32)>,
}

pub struct Random(pub u64);

impl Random {
    fn below(&mut self, limit: u32) -> u32 {
        self.0 = self.0.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
        (self.0 >> 33) as u32 % limit
    }

    fn letter(&mut self) -> u8 {
        b'A' + self.below(26) as u8
    }

    /// Seven in eight are present.
    fn optional(&mut self) -> Option<u32> {
        (self.below(8) > 0).then(|| self.below(1_000_000))
    }

    /// From one to five.
    fn few<T>(&mut self, item: fn(&mut Self) -> T) -> Vec<T> {
        (0..=self.below(5)).map(|_| item(self)).collect()
    }

    pub fn order(&mut self) -> Order {
        Order {
            client_id: [(); 16].map(|()| self.letter()),
            account: [(); 10].map(|()| self.letter()),
            ticker: [(); 8].map(|()| self.letter()),
            side: self.below(2) as u8,
            time: self.0,
            price: self.optional().map(i64::from),
            size: self.below(1000),
            shown: self.optional(),
        }
    }

    pub fn book(&mut self) -> Book {
        let levels = self.few(|it| Level {
            price: it.optional().map(i64::from),
            size: it.below(1000),
            shown: it.optional(),
            side: it.below(2) as u8,
        });
        Book { time: self.0, sequence: self.below(1000), levels }
    }

    pub fn basket(&mut self) -> Basket {
        let legs = self.few(|it| Leg {
            ticker: [(); 8].map(|()| it.letter()),
            fills: it.few(|it| (it.below(1_000_000).into(), it.below(1000))),
        });
        Basket { time: self.0, legs, note: (0..3 + self.below(12)).map(|_| self.letter()).collect() }
    }
}

#[derive(Default)]
pub struct Sum(pub u64);

impl Sum {
    #[inline(always)]
    pub fn add(&mut self, value: impl Into<u64>) {
        self.0 = self.0.wrapping_add(value.into());
    }

    /// What an order and a level have in common.
    #[inline(always)]
    pub fn quote(&mut self, price: Option<i64>, size: u32, shown: Option<u32>, side: u8) {
        self.add(price.unwrap_or(0) as u64);
        self.add(size);
        self.add(shown.unwrap_or(0));
        self.add(side);
    }

    #[inline(always)]
    pub fn chars<const N: usize>(&mut self, chars: [u8; N]) {
        let (words, rest) = chars.as_chunks();
        words.iter().for_each(|&word| self.add(u64::from_le_bytes(word)));
        rest.as_chunks().0.iter().for_each(|&pair| self.add(u16::from_le_bytes(pair)));
    }

    #[inline(always)]
    pub fn data(&mut self, bytes: &[u8]) {
        self.add(bytes.len() as u64);
        self.add(bytes.last().copied().unwrap_or(0));
    }
}
