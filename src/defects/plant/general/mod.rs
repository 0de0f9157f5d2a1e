//! Planters for the general lenses, one file to a lens.

mod citations;
mod contradictions;
mod currency;
mod echo;
mod names;
mod numbers;

pub use contradictions::{reversal, still_says};
pub use numbers::other_figure;

use itertools::chain;

use super::note::Notes;
use super::site::Site;
use crate::base::random::Random;

const CONTRADICTION: &str = "contradiction";
const STALE: &str = "stale-statement";
const CITATION: &str = "unfaithful-citation";
const NUMBER: &str = "number-mismatch";
const DATE: &str = "date-conflict";
const NAME: &str = "wrong-name";

/// The sites of each planter.
pub fn sites<'a>(notes: &'a Notes<'a>, random: &mut Random) -> Vec<Vec<Site>> {
    // The planters that draw on `random` keep their order, so that a seed keeps its defects.
    let drawn = || {
        [
            currency::retired_targets(notes, random),
            citations::wrong_record_numbers(notes, random),
            citations::wrong_targets(notes, random),
            citations::wrong_figures(notes, random),
            numbers::miscounts(notes, random),
            numbers::changed_figures(notes, random),
        ]
    };
    let of_echoes = || {
        let echoes = echo::find(notes);
        (
            contradictions::reversed_echoes(&echoes),
            names::swapped_terms(&echoes),
        )
    };
    let others = || {
        let before = [
            contradictions::reversed_decisions(notes),
            currency::lost_notices(&currency::successions(notes)),
            currency::old_values(notes),
        ];
        let after = [
            numbers::misnumbered_records(notes),
            numbers::early_dates(notes),
            names::similar_systems(notes),
            names::misspelt_abbreviations(notes),
            names::wrong_people(notes),
        ];
        (before, after)
    };
    let ((first, last), (drawn, (before, after))) =
        rayon::join(of_echoes, || rayon::join(drawn, others));
    chain!([first], before, drawn, after, [last]).collect()
}
