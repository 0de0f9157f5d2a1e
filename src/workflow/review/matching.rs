//! Which saved verdicts are about which findings. A verdict holds under any rule, and from either
//! end of its fault, while its words and its evidence stand.

use std::collections::HashMap;

use itertools::Itertools;

use crate::input::corpus::Corpus;
use crate::input::finding::{Finding, Quotes};
use crate::input::passage::Passage;
use crate::input::verdicts::FindingVerdict;

pub struct Matcher<'a> {
    quotes: Quotes<'a>,
    /// Under each file that they stand in or cite, in the order in which they were given.
    by_file: HashMap<&'a str, Vec<&'a FindingVerdict>>,
}

impl<'a> Matcher<'a> {
    pub fn new(verdicts: impl IntoIterator<Item = &'a FindingVerdict>, corpus: &'a Corpus) -> Self {
        let mut quotes = Quotes::new(corpus);
        let hash = std::cell::LazyCell::new(|| corpus.hash());
        let standing = verdicts
            .into_iter()
            .filter(|verdict| verdict.stands(&mut quotes, || &hash));
        let filed = standing.flat_map(|verdict| {
            verdict
                .passages()
                .map(|it| &*it.file)
                .unique()
                .map(move |file| (file, verdict))
        });
        Self {
            by_file: filed.into_group_map(),
            quotes,
        }
    }

    /// The latest, and one on the finding's very words before one that only touches them.
    pub fn on(&mut self, finding: &Finding) -> Option<&'a FindingVerdict> {
        let near = self.by_file.get(&*finding.file)?.iter().copied();
        let about = near.filter(|verdict| is_about(verdict, finding, &mut self.quotes));
        about.max_by_key(|verdict| verdict.at.quote == finding.quote)
    }

    /// The verdict that settles a fault. One confirmed finding confirms it, but it is dismissed only
    /// when all are, so that a dismissal never hides words that nobody judged.
    pub fn on_fault(&mut self, findings: &[Finding]) -> Option<&'a FindingVerdict> {
        let verdicts = findings.iter().map(|it| self.on(it)).collect_vec();
        let confirming = verdicts
            .iter()
            .flatten()
            .find(|verdict| verdict.right)
            .copied();
        confirming.or_else(|| {
            verdicts
                .into_iter()
                .collect::<Option<Vec<_>>>()?
                .first()
                .copied()
        })
    }
}

fn is_about(verdict: &FindingVerdict, finding: &Finding, quotes: &mut Quotes) -> bool {
    let (at, evidence, related) = (&verdict.at, &verdict.evidence, &finding.related);
    let own = quotes.words_or_line(&finding.file, finding.line, &finding.quote);
    let mut is_at = |passage: &Passage| {
        passage.file == finding.file
            && match quotes.words(&passage.file, passage.line, &passage.quote) {
                Some(words) => words.overlap(&own),
                None => passage.quote == finding.quote,
            }
    };
    if is_at(at) {
        // The same words may be held against another note, and that is a claim of its own.
        let cites_the_same =
            || (related.iter()).any(|cited| evidence.iter().any(|it| it.file == cited.file));
        return evidence.is_empty() || related.is_empty() || cites_the_same();
    }
    evidence.iter().any(is_at)
        && at.locate(quotes).is_some_and(|line| {
            let [first, last] = quotes.corpus().block_at(&at.file, line);
            (related.iter()).any(|cited| {
                cited.file == at.file && cited.line.is_none_or(|it| (first..=last).contains(&it))
            })
        })
}

/// One verdict for each of a fault's findings that those before it leave open.
pub fn verdicts_on(
    findings: &[Finding],
    right: bool,
    by: Option<&str>,
    corpus: &Corpus,
) -> Vec<FindingVerdict> {
    let (mut verdicts, mut quotes) = (Vec::new(), Quotes::new(corpus));
    for finding in findings {
        if !verdicts.iter().any(|it| is_about(it, finding, &mut quotes)) {
            verdicts.push(verdict_on(finding, right, by, corpus));
        }
    }
    verdicts
}

pub fn verdict_on(
    finding: &Finding,
    right: bool,
    by: Option<&str>,
    corpus: &Corpus,
) -> FindingVerdict {
    let cited = finding.related.iter();
    FindingVerdict {
        right,
        hit: false,
        rule: finding.rule.clone(),
        claim: finding.claim.clone(),
        by: by.map(Into::into),
        corpus_hash: None,
        at: Passage::of(finding, corpus),
        evidence: cited
            .filter_map(|it| Passage::of_line(corpus, &it.file, it.line?))
            .collect(),
        judge: None,
    }
}
