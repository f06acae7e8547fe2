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
const PATCH: u64 = 32;
const PIXELS_PER_TOKEN: u64 = 750;

#[derive(Debug, Clone, Copy, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub(crate) enum ImageRule {
    /// `base`, and `each` for every tile of the shrunk image.
    Tiles { base: u64, each: u64 },
    /// `percent` tokens for every hundred patches, of which there are at `most` so many.
    Patches { most: u64, percent: u64 },
    /// Tokens by area, after shrinking to `longest_side`, up to `most`.
    Area { longest_side: u64, most: u64 },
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
    pub(crate) const UNKNOWN: Self = Self::Area {
        longest_side: 1568,
        most: 1640,
    };

    /// An image of unknown size costs the most that any can.
    pub(crate) fn cost(self, size: Option<Size>, low_detail: bool) -> usize {
        let tokens = match self {
            Self::Tiles { base, .. } if low_detail => base,
            Self::Tiles { base, each } => {
                let largest = Size {
                    long: TILED_LONG_SIDE,
                    short: TILED_SHORT_SIDE,
                };
                let size = size.unwrap_or(largest);
                let size = size.shrunk(size.long, TILED_LONG_SIDE);
                base + each * size.shrunk(size.short, TILED_SHORT_SIDE).squares(TILE)
            }
            Self::Patches { most, percent } => {
                let patches = size.map_or(most, |size| size.squares(PATCH).min(most));
                (patches * percent).div_ceil(100)
            }
            Self::Area { longest_side, most } => size.map_or(most, |size| {
                let size = size.shrunk(size.long, longest_side);
                let pixels = size.long * size.short;
                pixels.div_ceil(PIXELS_PER_TOKEN).min(most)
            }),
        };
        tokens as usize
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
