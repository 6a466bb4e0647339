//! The one place that decides which patterns are shown, and whether a guess goes with them.

use super::candidate::{Candidate, THRESHOLD_BITS, Topic};

/// The share of the wrong values that a pattern must explain for its guess to be shown.
const NEARLY_ALL: f64 = 0.9;

/// How many of the best candidates of each topic are traced.
const MOST_TRACED: usize = 8;

/// By how many bits a place must beat chance to be shown without a guess. It is lower than for
/// values, since a place is true of every wrong element and suggests no cause by itself.
const PLACE_THRESHOLD_BITS: f64 = 4.0;

/// Chooses the patterns of a report, in the order of printing. At most one keeps its guess.
pub(super) fn choose(candidates: &[(Topic, Candidate)]) -> Vec<Candidate> {
    let mut unwritten = best_on(Topic::Unwritten, candidates);
    let mut value = best_on(Topic::Value, candidates);
    let mut place = best_on(Topic::Place, candidates);

    // A second guess would be a second lead. What the values are says the most about the cause,
    // and that some were never written says the least.
    let mut has_guess = false;
    for patterns in [&mut value, &mut place, &mut unwritten] {
        if has_guess {
            patterns.truncate(1);
        }
        for pattern in patterns {
            if has_guess {
                pattern.guess = None;
            }
            has_guess |= pattern.guess.is_some();
        }
    }
    [unwritten, value, place].concat()
}

/// The best of the answers to one question. If a rival fits about as well, both come without a guess.
fn best_on(topic: Topic, candidates: &[(Topic, Candidate)]) -> Vec<Candidate> {
    let least_bits = match topic {
        Topic::Place => PLACE_THRESHOLD_BITS,
        Topic::Unwritten | Topic::Value => THRESHOLD_BITS,
    };
    let mut ranked = Vec::new();
    for (own_topic, candidate) in candidates {
        if *own_topic == topic && candidate.evidence.bits >= least_bits {
            ranked.push(candidate);
        }
    }
    // The sort is stable, so of equals the one that its detector gave first stays first.
    ranked.sort_by(|left, right| right.evidence.bits.total_cmp(&left.evidence.bits));
    for candidate in ranked.iter().take(MOST_TRACED) {
        let bits = candidate.evidence.bits;
        tracing::debug!(?topic, candidate.id, bits, candidate.fact, "a pattern fits");
    }

    let Some(&best) = ranked.first() else {
        return Vec::new();
    };
    let is_strong = best.evidence.bits >= THRESHOLD_BITS;
    if best.guess.is_none() || !is_strong || best.evidence.share_held() < NEARLY_ALL {
        return vec![without_guess(best)];
    }
    match ranked.iter().find(|other| is_rival(best, other)) {
        Some(rival) => vec![without_guess(best), without_guess(rival)],
        None => vec![best.clone()],
    }
}

fn is_rival(best: &Candidate, other: &Candidate) -> bool {
    // A fact with no guess only describes, and one with the same id is the same explanation.
    let is_other_cause = other.guess.is_some() && other.id != best.id;
    is_other_cause && best.evidence.bits - other.evidence.bits < THRESHOLD_BITS
}

fn without_guess(candidate: &Candidate) -> Candidate {
    Candidate {
        guess: None,
        ..candidate.clone()
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::diagnose::candidate::Evidence;

    fn guessing(topic: Topic, id: &'static str, bits: f64) -> (Topic, Candidate) {
        let candidate = Candidate::new(id, Evidence::of_all(bits), "fact");
        (topic, candidate.guess("guess"))
    }

    /// The ids that are shown, each with whether its guess is.
    fn shown(candidates: Vec<(Topic, Candidate)>) -> Vec<(&'static str, bool)> {
        let patterns = choose(&candidates).into_iter();
        patterns
            .map(|pattern| (pattern.id, pattern.guess.is_some()))
            .collect()
    }

    #[test]
    fn a_pattern_must_beat_chance_by_the_threshold() {
        assert_eq!(shown(vec![guessing(Topic::Value, "a", 7.9)]), []);
        assert_eq!(shown(vec![guessing(Topic::Value, "a", 8.0)]), [("a", true)]);
    }

    #[test]
    fn a_weak_place_is_shown_without_its_guess() {
        assert_eq!(shown(vec![guessing(Topic::Place, "a", 3.9)]), []);
        assert_eq!(
            shown(vec![guessing(Topic::Place, "a", 7.9)]),
            [("a", false)]
        );
    }

    #[test]
    fn a_close_rival_silences_the_guess() {
        let against = |id, bits| {
            shown(vec![
                guessing(Topic::Value, id, bits),
                guessing(Topic::Value, "a", 40.0),
            ])
        };
        assert_eq!(against("b", 33.0), [("a", false), ("b", false)]);
        assert_eq!(against("b", 32.0), [("a", true)]);
        assert_eq!(against("a", 39.0), [("a", true)]);
    }

    #[test]
    fn a_guess_must_explain_nearly_all_values() {
        let (topic, mut candidate) = guessing(Topic::Value, "a", 40.0);
        candidate.evidence.tried = 10;
        candidate.evidence.held = 8;
        assert_eq!(shown(vec![(topic, candidate)]), [("a", false)]);
    }

    #[test]
    fn a_report_has_one_guess() {
        let candidates = vec![
            guessing(Topic::Place, "where", 900.0),
            guessing(Topic::Value, "what", 40.0),
            guessing(Topic::Unwritten, "some", 900.0),
        ];
        let expected = [("some", false), ("what", true), ("where", false)];
        assert_eq!(shown(candidates), expected);
    }
}
