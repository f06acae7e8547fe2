//! The cost of an image, from its dimensions.

use base64::Engine;
use base64::engine::general_purpose::STANDARD_NO_PAD;
use serde::Deserialize;

/// Lengths of base64 to look for the dimensions in. A JPEG's can follow long metadata.
const HEADER_LENGTHS: [usize; 4] = [256, 8 << 10, 256 << 10, 8 << 20];

// From the providers' documented formulas, in pixels.
const TILE: u64 = 512;
const TILED_LONG_SIDE: u64 = 2048;
const TILED_SHORT_SIDE: u64 = 768;
/// What `original` detail is taken to cost when the rule at hand has no such level: GPT-5.5's rule.
const ORIGINAL: Patches = Patches {
    size: 32,
    percent: 120,
    high: Limit {
        side: 2048,
        patches: 2500,
    },
    low: None,
    original: Some(Limit {
        side: 6000,
        patches: 10_000,
    }),
    auto_is_original: false,
};

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum ImageRule {
    /// `base`, and `each` for every tile of the shrunk image.
    Tiles {
        base: u64,
        each: u64,
    },
    Patches(Patches),
}

/// `percent` tokens for every hundred squares of `size` pixels, within the limit of a detail level.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Patches {
    size: u64,
    percent: u64,
    /// Also for the levels that have no limit of their own.
    high: Limit,
    low: Option<Limit>,
    original: Option<Limit>,
    #[serde(default)]
    auto_is_original: bool,
}

/// The provider shrinks an image to this longest side, and to this many patches.
#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(deny_unknown_fields)]
struct Limit {
    side: u64,
    patches: u64,
}

#[derive(Clone, Copy)]
pub(crate) struct Size {
    long: u64,
    short: u64,
}

impl Default for ImageRule {
    fn default() -> Self {
        Self::UNKNOWN
    }
}

impl ImageRule {
    pub(crate) const GPT_4O: Self = Self::Tiles {
        base: 85,
        each: 170,
    };
    pub(crate) const UNKNOWN: Self = Self::Patches(Patches {
        size: 28,
        percent: 100,
        high: Limit {
            side: 1568,
            patches: 1568,
        },
        low: None,
        original: None,
        auto_is_original: false,
    });

    /// An image of unknown size costs the most that any can at its level of `detail`.
    pub(crate) fn cost(self, size: Option<Size>, detail: Option<&str>) -> usize {
        let tokens = match self {
            Self::Tiles { base, .. } if detail == Some("low") => base,
            Self::Tiles { .. } if detail == Some("original") => ORIGINAL.cost(size, detail),
            Self::Tiles { base, each } => {
                let largest = Size {
                    long: TILED_LONG_SIDE,
                    short: TILED_SHORT_SIDE,
                };
                let size = size.unwrap_or(largest);
                let size = size.shrunk(size.long, TILED_LONG_SIDE);
                base + each * size.shrunk(size.short, TILED_SHORT_SIDE).squares(TILE)
            }
            Self::Patches(rule) => rule.cost(size, detail),
        };
        tokens as usize
    }
}

impl Patches {
    fn cost(self, size: Option<Size>, detail: Option<&str>) -> u64 {
        let limit = match detail {
            Some("low") => self.low,
            Some("high") => None,
            Some("original") => self.original,
            // At the limit of `original`, one linked picture would fill most budgets.
            _ => self
                .original
                .filter(|_| self.auto_is_original && size.is_some()),
        };
        let limit = limit.unwrap_or(self.high);
        let patches = size.map_or(limit.patches, |size| {
            size.shrunk(size.long, limit.side).squares(self.size)
        });
        (patches.min(limit.patches) * self.percent).div_ceil(100)
    }
}

impl Size {
    /// The dimensions of a PNG, JPEG, GIF or WebP image, decoding little more than its header.
    pub(crate) fn of_base64(data: &str) -> Option<Self> {
        let size = HEADER_LENGTHS
            .into_iter()
            .find_map(|length| imagesize::blob_size(&decode_start(data, length)?).ok())?;
        let width = u64::from(u32::try_from(size.width).ok()?);
        let height = u64::from(u32::try_from(size.height).ok()?);
        (width > 0 && height > 0).then_some(Self {
            long: width.max(height),
            short: width.min(height),
        })
    }

    /// Scaled down, if need be, so that a `side` is at most `limit`.
    fn shrunk(self, side: u64, limit: u64) -> Self {
        let scale = |length: u64| (length * limit.min(side)).div_ceil(side);
        Self {
            long: scale(self.long),
            short: scale(self.short),
        }
    }

    fn squares(self, side: u64) -> u64 {
        self.long.div_ceil(side) * self.short.div_ceil(side)
    }
}

/// The bytes in the first `length` characters of base64, which may be wrapped in lines.
pub(crate) fn decode_start(data: &str, length: usize) -> Option<Vec<u8>> {
    let digits = data.bytes().filter(|byte| !byte.is_ascii_whitespace());
    let digits: Vec<u8> = digits.take(length).take_while(|&b| b != b'=').collect();
    STANDARD_NO_PAD.decode(digits).ok()
}
