//! The 36 regions. Lungs, heart and clavicles are outlined; the rest are placed from them by the
//! proportions of an adult chest.

use super::outline::{Hemithorax, Outlines};
use crate::domain::{Rect, Region, Side};

pub fn locate(region: Region, outlines: &Outlines) -> Rect {
    let chest = outlines.right.lung.union(outlines.left.lung);
    let midline = (outlines.right.lung.right() + outlines.left.lung.x) / 2.0;
    let heart = outlines.heart;
    match region.side() {
        Some(Side::Right) => paired(region, outlines.right, heart, midline, chest),
        // The left side is the right side of the mirrored picture.
        Some(_) => {
            let Hemithorax {
                lung,
                dome,
                clavicle,
            } = outlines.left;
            let side = Hemithorax {
                lung: mirror(lung),
                dome,
                clavicle: clavicle.map(mirror),
            };
            mirror(paired(
                region.mirrored(),
                side,
                mirror(heart),
                1.0 - midline,
                chest,
            ))
        }
        None => central(region, outlines, midline, chest),
    }
}

fn mirror(rect: Rect) -> Rect {
    Rect {
        x: 1.0 - rect.right(),
        ..rect
    }
}

/// A region of the patient's right, where the chest wall is at the lung's left edge.
fn paired(region: Region, side: Hemithorax, heart: Rect, midline: f32, chest: Rect) -> Rect {
    let Hemithorax {
        lung,
        dome,
        clavicle,
    } = side;
    let part = |left, top, right, bottom| Rect::from_edges(left, top, right, bottom).within(lung);
    let around = |x: f32, y: f32| Rect {
        x: x - 0.07 * chest.w,
        y: y - 0.08 * chest.h,
        w: 0.14 * chest.w,
        h: 0.16 * chest.h,
    };
    match region {
        Region::RightApicalZone => part(0.2, 0.0, 1.0, 0.2),
        Region::RightUpperLungZone => part(0.1, 0.0, 1.0, 0.36),
        Region::RightMidLungZone => part(0.03, 0.36, 1.0, 0.62),
        Region::RightLowerLungZone => part(0.0, 0.62, 1.0, 1.0),
        Region::RightHilarStructures => part(0.55, 0.32, 1.0, 0.62),
        Region::RightCostophrenicAngle => {
            around(lung.x + 0.03 * chest.w, lung.bottom() - 0.03 * chest.h)
        }
        Region::RightCardiophrenicAngle => around(heart.x, dome),
        Region::RightHemidiaphragm => Rect::from_edges(
            lung.x,
            dome - 0.05 * chest.h,
            midline,
            lung.bottom() + 0.05 * chest.h,
        ),
        Region::RightClavicle => clavicle.unwrap_or_else(|| part(0.0, 0.0, 1.0, 0.22)),
        Region::RightCardiacSilhouette => Rect::from_edges(
            heart.x,
            heart.y,
            midline.max(heart.x + 0.2 * heart.w),
            heart.bottom(),
        ),
        Region::RightUpperAbdomen => Rect::from_edges(lung.x, dome, midline, dome + 0.4 * chest.h),
        _ => lung,
    }
}

fn central(region: Region, outlines: &Outlines, midline: f32, chest: Rect) -> Rect {
    let heart = outlines.heart;
    // Across from the midline in chest widths, and down from the apices in chest heights.
    let part = |left, top, right, bottom| {
        Rect::from_edges(left, top, right, bottom).within(Rect {
            x: midline,
            ..chest
        })
    };
    let of_heart =
        |left, top, right, bottom| Rect::from_edges(left, top, right, bottom).within(heart);
    let upper_mediastinum = part(-0.13, 0.05, 0.15, 0.42);
    let dome = outlines.right.dome.min(outlines.left.dome);
    match region {
        Region::Trachea => part(-0.06, -0.1, 0.05, 0.37),
        Region::Carina => part(-0.05, 0.3, 0.04, 0.39),
        Region::Spine => Rect {
            y: 0.0,
            h: 1.0,
            ..part(-0.08, 0.0, 0.08, 1.0)
        },
        Region::AorticArch => part(0.0, 0.18, 0.15, 0.35),
        Region::DescendingAorta => part(0.0, 0.33, 0.14, 0.88),
        Region::Mediastinum => upper_mediastinum.union(heart),
        Region::UpperMediastinum => upper_mediastinum,
        Region::Svc => part(-0.14, 0.18, -0.03, 0.48),
        Region::CavoatrialJunction => of_heart(0.0, 0.05, 0.3, 0.35),
        Region::RightAtrium => of_heart(0.0, 0.3, 0.35, 1.0),
        Region::Abdomen => Rect::from_edges(chest.x, dome, chest.right(), 1.0),
        _ => heart,
    }
}

#[cfg(test)]
mod tests {
    use super::super::outline::tests::chest;
    use super::*;

    #[test]
    fn every_region_has_its_own_box_on_its_own_side() {
        let boxes = Region::ALL.map(|region| locate(region, &chest()).clamped());
        for (at, (region, rect)) in Region::ALL.iter().zip(boxes).enumerate() {
            assert!(rect.area() > 0.003, "{region:?}");
            assert!(!boxes[..at].contains(&rect), "{region:?}");
            if let Some(side) = region.side() {
                assert_eq!(rect.centre().0 < 0.5, side == Side::Right, "{region:?}");
            }
        }
    }

    #[test]
    fn zones_descend() {
        let zones = [
            Region::LeftApicalZone,
            Region::LeftUpperLungZone,
            Region::LeftMidLungZone,
            Region::LeftLowerLungZone,
            Region::LeftCostophrenicAngle,
            Region::LeftUpperAbdomen,
        ];
        assert!(
            zones
                .map(|zone| locate(zone, &chest()).centre().1)
                .is_sorted()
        );
    }
}
