//! Any manifest gives a bundle or an error, and no calibration lifts a policy's bans.

#![no_main]

use overread::bundle::Bundle;
use overread::domain::{
    Anatomy, Evidence, FindingEvidence, Policy, Rect, Region, SideEvidence, View,
};
use overread::report::Report;
use overread::verdict;

const DRAFT: &str = "Left basilar opacity. Right pneumothorax. Cardiomegaly. No effusion or mass.";

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The networks are empty files, whose checksums the seed holds.
    let file = |name: &str| match name {
        "bundle.json" => Ok(bytes.to_vec().into()),
        _ => Ok(Vec::new().into()),
    };
    let Ok(bundle) = Bundle::read(file) else {
        return;
    };
    assert!(bundle.id().starts_with(&bundle.name));

    let claims = Report::read(DRAFT).unwrap().claims;
    for (view, score) in [(View::Pa, -9.0), (View::Ap, 0.0), (View::Pa, 9.0)] {
        let location = Rect::WHOLE;
        let seen = bundle.findings.iter().map(|&finding| FindingEvidence {
            finding,
            score,
            location,
            right: SideEvidence { score, location },
            left: SideEvidence {
                score: -score,
                location,
            },
        });
        let evidence = Evidence {
            view,
            anatomy: Anatomy {
                regions: Region::ALL.map(|_| location),
                cardiothoracic_ratio: 0.5,
            },
            findings: seen.collect(),
        };
        for policy in [Policy::Advise, Policy::Safe] {
            let judgement = verdict::judge(&claims, Some(&evidence), &bundle.calibration, policy);
            for (claim, decision) in claims.iter().zip(judgement.decisions) {
                let banned = policy == Policy::Advise || verdict::is_grave(claim.finding);
                assert!(!(banned && decision.action.is_edit()));
            }
        }
    }
});
