//! Table 2 of the paper: four yes-or-no facts about a claim, to a corrective action.

/// What the checker makes of one claim.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Facts {
    /// `F`: the claim says that the finding is present.
    pub presence: bool,
    /// `E_p`: the checker takes the claim to be true.
    pub veracity: bool,
    /// `l_p > 0`: the checker has a place for the finding.
    pub located: bool,
    /// `1 - IoU > Γ`: that place, or the lack of one, disagrees with the place in the report.
    pub far: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Remedy {
    Nothing,
    Assert,
    Negate,
    NegateAndDropLocation,
    DropLocation,
    /// The veracity and the location disagree, so the checker is not to be trusted with the text.
    Inconsistent,
}

pub fn remedy(facts: Facts) -> Remedy {
    match (facts.presence, facts.veracity, facts.located, facts.far) {
        (false, true, false, false) | (true, true, true, false) => Remedy::Nothing,
        (false, false, true, true) => Remedy::Assert,
        (true, false, false, false) => Remedy::Negate,
        (true, false, false, true) => Remedy::NegateAndDropLocation,
        (true, true, true, true) => Remedy::DropLocation,
        _ => Remedy::Inconsistent,
    }
}

#[cfg(test)]
mod tests {
    use super::Remedy::*;
    use super::*;

    #[test]
    fn all_sixteen_combinations_follow_the_paper() {
        // In the paper's column order: l_p > 0, E_p, presence, far.
        let table = [
            ([0, 0, 0, 0], Inconsistent),
            ([0, 0, 0, 1], Inconsistent),
            ([0, 0, 1, 0], Negate),
            ([0, 0, 1, 1], NegateAndDropLocation),
            ([0, 1, 0, 0], Nothing),
            ([0, 1, 0, 1], Inconsistent),
            ([0, 1, 1, 0], Inconsistent),
            ([0, 1, 1, 1], Inconsistent),
            ([1, 0, 0, 0], Inconsistent),
            ([1, 0, 0, 1], Assert),
            ([1, 0, 1, 0], Inconsistent),
            ([1, 0, 1, 1], Inconsistent),
            ([1, 1, 0, 0], Inconsistent),
            ([1, 1, 0, 1], Inconsistent),
            ([1, 1, 1, 0], Nothing),
            ([1, 1, 1, 1], DropLocation),
        ];
        for (row, expected) in table {
            let [located, veracity, presence, far] = row.map(|bit| bit == 1);
            let facts = Facts {
                presence,
                veracity,
                located,
                far,
            };
            assert_eq!(remedy(facts), expected, "{facts:?}");
        }
    }
}
