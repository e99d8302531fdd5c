//! The anatomy network's masks as boxes and landmarks, in fractions of the canvas.

use crate::domain::Rect;

/// The right and left lungs, the heart, and the right and left clavicles.
pub const ORGANS: usize = 5;
/// Both lungs together fill at least this much of any chest film, even a small child's.
const LUNGS_MIN_AREA: f32 = 0.05;

/// One side of the chest.
#[derive(Debug, Clone, Copy)]
pub struct Hemithorax {
    pub lung: Rect,
    /// The height of the diaphragm's dome: the lung's lower edge, halfway across it.
    pub dome: f32,
    pub clavicle: Option<Rect>,
}

#[derive(Debug, Clone)]
pub struct Outlines {
    pub right: Hemithorax,
    pub left: Hemithorax,
    pub heart: Rect,
}

impl Outlines {
    /// From square masks of logits; none where they make no chest.
    pub fn trace(masks: &[f32]) -> Option<Self> {
        let area = masks.len() / ORGANS;
        let [right, left, heart, right_clavicle, left_clavicle] =
            std::array::from_fn(|organ| Blob::largest(&masks[organ * area..][..area]));
        let hemithorax = |lung: &Blob, clavicle: Option<Blob>| Hemithorax {
            lung: lung.bounds(),
            dome: lung.floor(),
            clavicle: clavicle.map(|c| c.bounds()),
        };
        let (right, left) = (right?, left?);
        let plausible = (right.pixels.len() + left.pixels.len()) as f32
            >= LUNGS_MIN_AREA * area as f32
            && right.bounds().centre().0 < left.bounds().centre().0;
        plausible.then_some(Self {
            right: hemithorax(&right, right_clavicle),
            left: hemithorax(&left, left_clavicle),
            heart: heart?.bounds(),
        })
    }
}

/// Connected pixels of a mask, as x and y. Never empty.
struct Blob {
    pixels: Vec<(usize, usize)>,
    side: usize,
}

impl Blob {
    /// Only the largest, so that a stray speck does not stretch an organ's box.
    fn largest(logits: &[f32]) -> Option<Self> {
        let side = logits.len().isqrt();
        let mut unvisited: Vec<bool> = logits.iter().map(|&logit| logit > 0.0).collect();
        let mut largest = Vec::new();
        for start in 0..logits.len() {
            if !std::mem::take(&mut unvisited[start]) {
                continue;
            }
            let mut pixels = vec![(start % side, start / side)];
            let mut next = 0;
            while let Some(&(x, y)) = pixels.get(next) {
                for (x, y) in [
                    (x.wrapping_sub(1), y),
                    (x + 1, y),
                    (x, y.wrapping_sub(1)),
                    (x, y + 1),
                ] {
                    if x < side && y < side && std::mem::take(&mut unvisited[y * side + x]) {
                        pixels.push((x, y));
                    }
                }
                next += 1;
            }
            if pixels.len() > largest.len() {
                largest = pixels;
            }
        }
        (!largest.is_empty()).then_some(Self {
            pixels: largest,
            side,
        })
    }

    fn bounds(&self) -> Rect {
        let edges = |(left, top, right, bottom): (usize, usize, usize, usize),
                     &(x, y): &(usize, usize)| {
            (left.min(x), top.min(y), right.max(x + 1), bottom.max(y + 1))
        };
        let (left, top, right, bottom) =
            self.pixels.iter().fold((self.side, self.side, 0, 0), edges);
        let [left, top, right, bottom] =
            [left, top, right, bottom].map(|edge| edge as f32 / self.side as f32);
        Rect::from_edges(left, top, right, bottom)
    }

    /// The lower edge of the middle column.
    fn floor(&self) -> f32 {
        let middle = (self.bounds().centre().0 * self.side as f32) as usize;
        let lowest = self
            .pixels
            .iter()
            .filter(|&&(x, _)| x == middle)
            .map(|&(_, y)| y + 1)
            .max();
        lowest.unwrap_or(self.side) as f32 / self.side as f32
    }
}

#[cfg(test)]
pub(super) mod tests {
    use super::*;

    const SIDE: usize = 20;

    /// Masks that fill each organ's left, top, right and bottom, in twentieths.
    fn masks(organs: [[usize; 4]; ORGANS]) -> Vec<f32> {
        let mask = |[left, top, right, bottom]: [usize; 4]| {
            (0..SIDE * SIDE).map(move |i| {
                if (left..right).contains(&(i % SIDE)) && (top..bottom).contains(&(i / SIDE)) {
                    5.0
                } else {
                    -5.0
                }
            })
        };
        organs.into_iter().flat_map(mask).collect()
    }

    const CHEST: [[usize; 4]; ORGANS] = [
        [2, 2, 9, 16],
        [11, 2, 18, 17],
        [8, 9, 15, 16],
        [3, 3, 9, 5],
        [0; 4],
    ];

    pub fn chest() -> Outlines {
        Outlines::trace(&masks(CHEST)).unwrap()
    }

    #[test]
    fn a_speck_does_not_stretch_a_lung() {
        let mut masks = masks(CHEST);
        masks[SIDE * SIDE - 1] = 5.0;
        let right = Outlines::trace(&masks).unwrap().right;
        assert!(right.lung.iou([0.1, 0.1, 0.35, 0.7].into()) > 0.999);
        assert_eq!(right.dome, 0.8);
    }

    #[test]
    fn masks_that_make_no_chest_are_refused() {
        let [right, left, heart, ..] = CHEST;
        for organs in [
            [left, right, heart],
            [right, [0; 4], heart],
            [right, left, [0; 4]],
            [[2, 2, 4, 4], [11, 2, 13, 4], heart],
        ] {
            assert!(
                Outlines::trace(&masks([organs[0], organs[1], organs[2], [0; 4], [0; 4]]))
                    .is_none()
            );
        }
    }
}
