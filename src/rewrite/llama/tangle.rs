//! The edits that Llama is not asked for. Where a finding is tied to an explanation or an
//! exception, a model tends to keep every word and lose the sense, which the verifier cannot see:
//! "No opacities, which may represent atelectasis."

use crate::domain::{Action, Finding};
use crate::report::excerpt::Excerpt;
use crate::report::phrases::{Link, has};
use crate::report::vocabulary::Class::{Except, Means, Suggests, Which};
use crate::rewrite::site::Site;

/// Whether doing `action` to `finding` would cut through such a tie.
pub fn is_tangled(sentence: &str, finding: Finding, action: Action) -> bool {
    Excerpt::read_all(sentence, None).iter().any(|excerpt| {
        (0..excerpt.parse.mentions.len())
            .map(|mention| Site::new(excerpt, mention))
            .any(|site| site.claim.finding == finding && cuts(site, action))
    })
}

fn cuts(site: Site, action: Action) -> bool {
    let (before, after) = site.terms.split_at(site.mention.term);
    match action {
        // The rest of a list can still bear the explanation.
        Action::Negate => {
            has(before, &[Except])
                || site.list().len() == 1 && has(after, &[Means, Suggests, Which])
        }
        Action::SwapSide => site.link() == Link::Explains || has(before, &[Means, Suggests]),
        _ => false,
    }
}
