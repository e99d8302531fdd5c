//! Boxes, as fractions of an image.

use serde::{Deserialize, Serialize};

/// A box in fractions of an image, from its top left. It serializes as `[x, y, w, h]`.
#[derive(Debug, Clone, Copy, Default, PartialEq, Serialize, Deserialize)]
#[serde(from = "[f32; 4]", into = "[f32; 4]")]
pub struct Rect {
    pub x: f32,
    pub y: f32,
    pub w: f32,
    pub h: f32,
}

impl Rect {
    pub const WHOLE: Self = Self {
        x: 0.0,
        y: 0.0,
        w: 1.0,
        h: 1.0,
    };

    /// The box between two corners; empty if they are the wrong way round.
    pub fn from_edges(left: f32, top: f32, right: f32, bottom: f32) -> Self {
        Self {
            x: left,
            y: top,
            w: (right - left).max(0.0),
            h: (bottom - top).max(0.0),
        }
    }

    pub fn right(self) -> f32 {
        self.x + self.w
    }

    pub fn bottom(self) -> f32 {
        self.y + self.h
    }

    pub fn centre(self) -> (f32, f32) {
        (self.x + self.w / 2.0, self.y + self.h / 2.0)
    }

    pub fn area(self) -> f32 {
        self.w * self.h
    }

    /// The smallest box that holds both.
    pub fn union(self, other: Self) -> Self {
        Self::from_edges(
            self.x.min(other.x),
            self.y.min(other.y),
            self.right().max(other.right()),
            self.bottom().max(other.bottom()),
        )
    }

    pub fn intersection(self, other: Self) -> Self {
        Self::from_edges(
            self.x.max(other.x),
            self.y.max(other.y),
            self.right().min(other.right()),
            self.bottom().min(other.bottom()),
        )
    }

    /// Intersection over union; 0 for two empty boxes.
    pub fn iou(self, other: Self) -> f32 {
        let shared = self.intersection(other).area();
        let either = self.area() + other.area() - shared;
        if either > 0.0 { shared / either } else { 0.0 }
    }

    /// This box, given in fractions of `frame`, in fractions of whatever holds `frame`.
    pub fn within(self, frame: Self) -> Self {
        Self {
            x: frame.x + self.x * frame.w,
            y: frame.y + self.y * frame.h,
            w: self.w * frame.w,
            h: self.h * frame.h,
        }
    }

    /// This box moved and cut to lie inside the image.
    pub fn clamped(self) -> Self {
        let unit = |v: f32| v.clamp(0.0, 1.0);
        Self::from_edges(
            unit(self.x),
            unit(self.y),
            unit(self.right()),
            unit(self.bottom()),
        )
    }
}

impl From<[f32; 4]> for Rect {
    fn from([x, y, w, h]: [f32; 4]) -> Self {
        Self { x, y, w, h }
    }
}

impl From<Rect> for [f32; 4] {
    fn from(rect: Rect) -> Self {
        [rect.x, rect.y, rect.w, rect.h]
    }
}
