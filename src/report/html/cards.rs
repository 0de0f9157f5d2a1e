//! What opens from a cell: findings beside their source lines, and transcripts.

use std::collections::HashMap;

use askama::Template;
use itertools::Itertools;

use super::block::Block;
use crate::input::key::Defect;
use crate::record::run::AgentRecord;
use crate::report::table::{Detail, one_line};
use crate::report::tables::trial_label;
use crate::scoring::analysis::{Analysis, Miss, Raised, ScoredTrial};
use crate::scoring::score;

/// A page holds this much of findings, and as much again of transcripts.
const BUDGET_BYTES: usize = 8 << 20;
/// One long transcript must leave room for others.
const MOST_TRANSCRIPT_BYTES: usize = 256 << 10;
/// Reading a transcript takes time, however short it is.
const MOST_TRANSCRIPTS: usize = 1000;
/// Of trials, findings or agents on one card.
const MOST_ENTRIES: usize = 10;
/// Of the places of one defect, or the related places of one finding.
const MOST_PLACES: usize = 3;

#[derive(Template)]
#[template(path = "card.html")]
struct Card<'a> {
    id: &'a str,
    title: String,
    blocks: Vec<Block>,
}

/// The cards of one run, made in the order of the cells until the budget is spent.
pub struct Cards<'a> {
    pub html: String,
    pub is_cut_short: bool,
    analysis: &'a Analysis<'a>,
    agents: HashMap<&'a str, (String, &'a AgentRecord)>,
    transcript_cards: HashMap<String, String>,
    /// By arm and first occurrence. Cells of several tables open the same one.
    defect_cards: HashMap<(usize, (usize, usize)), String>,
    id_prefix: String,
    count: usize,
    finding_bytes_left: usize,
    transcript_bytes_left: usize,
}

impl<'a> Cards<'a> {
    /// The `runs` on a page share its budget evenly.
    pub fn new(analysis: &'a Analysis, run: usize, runs: usize) -> Self {
        let mut agents = HashMap::new();
        for trial in &analysis.scored {
            let label = trial_label(trial.record.number, trial.record.point.as_ref());
            for arm in &trial.arms {
                for agent in arm.agents_and_verifiers() {
                    let name = format!(
                        "{} in {}, trial {label}",
                        agent.task.id, arm.record.arm.name
                    );
                    agents.insert(agent.id.as_str(), (name, agent));
                }
            }
        }
        Self {
            html: String::new(),
            is_cut_short: false,
            analysis,
            agents,
            transcript_cards: HashMap::new(),
            defect_cards: HashMap::new(),
            id_prefix: format!("card-{run}"),
            count: 0,
            finding_bytes_left: BUDGET_BYTES / runs,
            transcript_bytes_left: BUDGET_BYTES / runs,
        }
    }

    /// The id of the card for `detail`, unless the budget is spent.
    pub fn open(&mut self, detail: &Detail) -> Option<String> {
        let defect = match detail {
            Detail::Defect { arm, occurrences } => Some((*arm, occurrences[0])),
            _ => None,
        };
        if let Some(card) = defect.and_then(|it| self.defect_cards.get(&it)) {
            return Some(card.clone());
        }
        let (title, blocks) = match detail {
            Detail::Transcript { agent } => return self.transcript(agent),
            _ if self.finding_bytes_left == 0 => {
                self.is_cut_short = true;
                return None;
            }
            Detail::Defect { arm, occurrences } => self.defect(*arm, occurrences),
            &Detail::Finding { trial, arm, raised } => {
                let trial = &self.analysis.scored[trial];
                let arm = &trial.arms[arm];
                let raised = &arm.raised[raised];
                let title = format!("{}: {}", arm.record.arm.name, raised.label());
                let mut blocks = self.finding(trial, raised, None);
                blocks.extend(self.transcripts(arm.verifiers_of(raised)));
                (title, blocks)
            }
        };
        let (id, bytes) = self.add(&title, blocks);
        self.finding_bytes_left = self.finding_bytes_left.saturating_sub(bytes);
        self.defect_cards.extend(defect.map(|it| (it, id.clone())));
        Some(id)
    }

    fn add(&mut self, title: &str, blocks: Vec<Block>) -> (String, usize) {
        self.count += 1;
        let id = format!("{}-{}", self.id_prefix, self.count);
        let title = one_line(title);
        let html = Card {
            id: &id,
            title,
            blocks,
        }
        .to_string()
            + "\n";
        self.html += &html;
        (id, html.len())
    }

    fn defect(&mut self, arm_index: usize, occurrences: &[(usize, usize)]) -> (String, Vec<Block>) {
        let analysis = self.analysis;
        let (first, index) = occurrences[0];
        let defect = analysis.scored[first].defects[index].defect;
        let misses = occurrences.iter().filter_map(|&(trial, index)| {
            analysis.scored[trial].arms.get(arm_index)?.results[index].miss
        });
        let reasons = misses.sorted().dedup_with_count().map(|(count, miss)| {
            let when = match occurrences.len() {
                1 => String::new(),
                trials => format!("in {count} of {trials} trials, "),
            };
            let text = format!("{when}{}. {}", miss.label(), reason(miss));
            Block::prose("Not found:", &text)
        });
        let mut blocks = reasons.collect_vec();
        blocks.push(Block::prose("What is wrong:", &defect.note));
        let corpus = &analysis.scored[first].record.corpus;
        let places = defect.at.iter().take(MOST_PLACES);
        blocks.extend(places.map(|place| Block::source(corpus, &place.file, place.lines)));

        for &(trial, index) in occurrences.iter().take(MOST_ENTRIES) {
            let trial = &analysis.scored[trial];
            let Some(arm) = trial.arms.get(arm_index) else {
                continue;
            };
            let result = &arm.results[index];
            let label = trial_label(trial.record.number, trial.record.point.as_ref());
            let outcome = result.miss.map_or("hit", Miss::label);
            blocks.push(Block::heading(&format!("Trial {label}: {outcome}")));
            for &raised in result.raised.iter().take(MOST_PLACES) {
                blocks.extend(self.finding(trial, &arm.raised[raised], Some(defect)));
                blocks.extend(self.transcripts(arm.verifiers_of(&arm.raised[raised])));
            }
            if result.raised.is_empty() {
                let agents = match result.miss {
                    Some(Miss::Unattainable) => (arm.record.agents.iter())
                        .filter(|agent| {
                            defect.at.iter().any(|place| agent.task.judges(&place.file))
                        })
                        .collect(),
                    _ => result.agents.clone(),
                };
                blocks.extend(self.transcripts(agents));
            }
        }
        blocks.extend(left_out(occurrences.len(), "trials"));
        let arm = &analysis.arms[arm_index].name;
        (format!("{} ({}) in {arm}", defect.id, defect.rule), blocks)
    }

    /// Where the group names a `defect`, only the members that do so themselves.
    fn finding(
        &mut self,
        trial: &ScoredTrial,
        raised: &Raised,
        defect: Option<&Defect>,
    ) -> Vec<Block> {
        let corpus = &trial.record.corpus;
        let members = (raised.group.members.iter())
            .filter(|member| defect.is_none_or(|defect| score::names(&member.finding, defect)))
            .collect_vec();
        let mut shown = std::collections::HashSet::new();
        let mut blocks = Vec::new();
        for member in members.iter().take(MOST_ENTRIES) {
            let finding = &member.finding;
            let scenario = &finding.failure_scenario;
            blocks.extend([
                Block::prose("Claim:", &finding.claim),
                Block::prose("Quote:", &finding.quote),
                Block::prose("Given:", &scenario.input),
                Block::prose("What breaks:", &scenario.observed_break),
            ]);
            let related = finding
                .related
                .iter()
                .take(MOST_PLACES)
                .map(|it| (&it.file, it.line));
            for (file, line) in std::iter::once((&finding.file, Some(finding.line))).chain(related)
            {
                if shown.insert((file, line)) {
                    blocks.push(Block::source(corpus, file, line.map(|line| [line, line])));
                }
            }
            let agent = self
                .agents
                .get(member.agent.as_str())
                .map(|&(_, agent)| agent);
            blocks.extend(self.transcripts(agent));
        }
        blocks.extend(left_out(members.len(), "reports"));
        blocks
    }

    fn transcripts<'b>(&mut self, agents: impl IntoIterator<Item = &'b AgentRecord>) -> Vec<Block> {
        let links = agents.into_iter().take(MOST_ENTRIES).map(|agent| {
            let name = format!("{} ({})", agent.task.id, agent.ending.label());
            Block::Transcript(one_line(&name), self.transcript(&agent.id))
        });
        links.collect()
    }

    fn transcript(&mut self, agent: &str) -> Option<String> {
        if let Some(card) = self.transcript_cards.get(agent) {
            return Some(card.clone());
        }
        if self.transcript_bytes_left == 0 || self.transcript_cards.len() == MOST_TRANSCRIPTS {
            self.is_cut_short = true;
            return None;
        }
        let (name, record) = self.agents.get(agent)?;
        let title = format!("Transcript of {name}");
        let blocks = match record.log.transcript() {
            Ok(messages) if messages.is_empty() => vec![Block::prose("", "Nothing has been sent.")],
            Ok(messages) => within_its_share(messages.iter().map(Block::message).collect()),
            // The error names a path, and a page is the same wherever its folder lies.
            Err(_) => vec![Block::prose("", "It cannot be read from the run folder.")],
        };
        let (id, bytes) = self.add(&title, blocks);
        self.transcript_bytes_left = self.transcript_bytes_left.saturating_sub(bytes);
        self.transcript_cards.insert(agent.to_owned(), id.clone());
        Some(id)
    }
}

fn reason(miss: Miss) -> &'static str {
    match miss {
        Miss::Unattainable => "No agent had its rule, its places and its evidence together.",
        Miss::NeverRead => "An agent could have opened its file, and did not.",
        Miss::PartlyRead => "An agent opened its file, but not all that it takes to see it.",
        Miss::ReadAndMissed => "An agent had all that it takes to see it, and did not report it.",
        Miss::NotObserved => "An agent could have read it, and nothing shows whether it did.",
        Miss::Outvoted => "It was reported, by fewer agents than the arm asks for.",
        Miss::Refuted => "It was reported, and the verifier rejected it.",
        Miss::AgentFailed => "The agent that could have seen it gave no valid reply.",
        Miss::BeyondTheGate => "It takes a model to see it, and this arm has none.",
        Miss::DoesNotFit => "The notes did not fit the model's window, so no agent was asked.",
        Miss::Unfinished => "Its agent has not replied yet.",
        Miss::Voided => "The trial does not count, since an agent may have seen the key.",
    }
}

/// Drops messages from the middle: the task comes first, and the answer last.
fn within_its_share(mut messages: Vec<Block>) -> Vec<Block> {
    let fitting = |messages: &mut dyn Iterator<Item = &Block>| {
        let mut bytes = 0;
        let fits = |message: &&Block| {
            if let Block::Message(_, text) = message {
                bytes += text.len();
            }
            bytes <= MOST_TRANSCRIPT_BYTES / 2
        };
        messages.take_while(fits).count()
    };
    let head = fitting(&mut messages.iter());
    let middle = head..messages.len() - fitting(&mut messages[head..].iter().rev());
    if !middle.is_empty() {
        let notice = format!("{} messages are left out here.", middle.len());
        messages.splice(middle, [Block::prose("", &notice)]);
    }
    messages
}

fn left_out(count: usize, things: &str) -> Option<Block> {
    let notice = format!("These are the first {MOST_ENTRIES} of {count} {things}.");
    (count > MOST_ENTRIES).then(|| Block::prose("", &notice))
}
