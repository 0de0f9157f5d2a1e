//! What sets a file apart from its peers: the files of its type under the same top folder.

use std::collections::{BTreeSet, HashMap};
use std::time::UNIX_EPOCH;

use itertools::Itertools;

use super::Timestamps;
use super::features::{self, Channel, Feature, feature};
use crate::input::corpus::Corpus;

/// A mark that nearly every peer bears picks nobody out, and nor does the lack of a rare one.
const MAX_SHARE_TO_BEAR: f64 = 0.75;
const MIN_SHARE_TO_LACK: f64 = 0.5;

/// A measure is seen as the bands of ranks that it falls in: sixteenths, and runs of them.
const STEPS: usize = 16;
const BAND_WIDTHS: [usize; 4] = [1, 2, 4, 8];

/// The features of the files that are being compared in one corpus.
pub struct Surface<'a> {
    corpus: &'a Corpus,
    files: HashMap<&'a str, Profile<'a>>,
}

#[derive(Default)]
struct Profile<'a> {
    /// Its place in the listing of the corpus.
    index: usize,
    /// By channel.
    marks: [Vec<Feature>; Channel::ALL.len()],
    /// Each mark that it lacks, with a peer that bears it.
    lacks: [Vec<(Feature, &'a str)>; Channel::ALL.len()],
    /// In which sixteenth of its peers each measure lies.
    ranks: Vec<(Channel, &'static str, usize)>,
}

struct Peer<'a> {
    path: &'a str,
    text: &'a str,
    index: usize,
}

impl<'a> Surface<'a> {
    pub fn new(
        corpus: &'a Corpus,
        timestamps: Option<&Timestamps>,
        wanted: &BTreeSet<&str>,
    ) -> Self {
        let total = corpus.texts().count();
        let kinds = (corpus.texts().enumerate())
            .map(|(index, (path, text))| Peer { path, text, index })
            .into_group_map_by(|peer| {
                let folder = peer.path.split_once('/').map(|(folder, _)| folder);
                (folder, peer.path.rsplit_once('.').map(|(_, end)| end))
            });
        let mut files = HashMap::new();
        for peers in kinds.values() {
            if !peers.iter().any(|peer| wanted.contains(peer.path)) {
                continue;
            }
            let mut profiles = (peers.iter())
                .map(|peer| Profile {
                    index: peer.index,
                    ranks: vec![(
                        Channel::Position,
                        "place in the corpus",
                        peer.index * STEPS / total,
                    )],
                    ..Profile::default()
                })
                .collect_vec();
            add_measures(peers, timestamps, &mut profiles);
            for channel in [Channel::Name, Channel::Words, Channel::Shapes] {
                add_marks(peers, channel, &mut profiles);
            }
            let paths = peers.iter().map(|peer| peer.path);
            files.extend(
                paths
                    .zip(profiles)
                    .filter(|(path, _)| wanted.contains(path)),
            );
        }
        Self { corpus, files }
    }

    pub fn features(&self, case: &[&str], channel: Channel) -> Vec<Feature> {
        let mut found = Vec::new();
        for profile in self.profiles(case) {
            found.extend(&profile.marks[channel as usize]);
            found.extend(
                profile.lacks[channel as usize]
                    .iter()
                    .map(|(mark, _)| !mark),
            );
        }
        self.relations(case, channel, &mut |description| {
            found.push(feature(description))
        });
        found.sort_unstable();
        found.dedup();
        found
    }

    /// Spells out one of the case's features.
    pub fn describe(&self, case: &[&str], channel: Channel, wanted: Feature) -> String {
        let mut text = String::new();
        self.relations(case, channel, &mut |description| {
            if feature(description) == wanted {
                text = description.join(" ");
            }
        });
        let lacks = self
            .profiles(case)
            .flat_map(|profile| &profile.lacks[channel as usize]);
        let bearers = lacks
            .filter(|(mark, _)| !mark == wanted)
            .map(|(_, peer)| peer);
        for path in case.iter().chain(bearers) {
            let content = self.corpus.text(path).unwrap_or_default();
            features::marks(path, content, channel, &mut |description| {
                let mark = feature(description);
                if mark == wanted || !mark == wanted {
                    let verb = if mark == wanted { "has" } else { "lacks" };
                    text = format!(
                        "{verb} the {} `{}`",
                        description[0],
                        description[1..].join(" ")
                    );
                }
            });
        }
        text
    }

    fn profiles(&self, case: &[&str]) -> impl Iterator<Item = &Profile<'a>> {
        case.iter().filter_map(|path| self.files.get(*path))
    }

    /// How the case's files stand among their peers and, in a pair, to each other.
    fn relations(&self, case: &[&str], channel: Channel, found: &mut dyn FnMut(&[&str])) {
        let ranks = self.profiles(case).flat_map(|profile| &profile.ranks);
        for &(_, measure, step) in ranks.filter(|(of, ..)| *of == channel) {
            for width in BAND_WIDTHS {
                let starts = (step + 1).saturating_sub(width)..=step.min(STEPS - width);
                for start in starts.filter(|start| start % width.div_ceil(4) == 0) {
                    let [low, high] = [start, start + width].map(|edge| edge * 100 / STEPS);
                    found(&[measure, &format!("ranks from {low}% to {high}%")]);
                }
            }
        }
        if let Some((first, second)) = self.profiles(case).collect_tuple()
            && channel == Channel::Position
        {
            let gap = first.index.abs_diff(second.index);
            for most in [1, 4, 16].into_iter().filter(|&most| gap <= most) {
                found(&[&format!("listed at most {most} apart")]);
            }
        }
        if let [first, second] = case
            && channel == Channel::Name
        {
            let [first, second] = [first, second].map(|path| features::words(features::stem(path)));
            let shared = first.zip(second).take_while(|(a, b)| a == b).count();
            for least in 1..=shared {
                found(&[&format!("names share their first {least} parts")]);
            }
        }
    }
}

fn add_measures(peers: &[Peer], timestamps: Option<&Timestamps>, profiles: &mut [Profile]) {
    let mut add = |channel, measure, value: &dyn Fn(&Peer) -> Option<u64>| {
        add_ranks(
            channel,
            measure,
            &peers.iter().map(value).collect_vec(),
            profiles,
        );
    };
    add(Channel::Position, "place in the folder", &|peer| {
        Some(peer.index as u64)
    });
    add(Channel::Position, "number in the name", &|peer| {
        features::stem(peer.path)
            .split(|c: char| !c.is_ascii_digit())
            .find_map(|run| run.parse().ok())
    });
    add(Channel::Name, "name length", &|peer| {
        Some(features::stem(peer.path).len() as u64)
    });
    add(Channel::Length, "size", &|peer| {
        Some(
            features::lines(peer.text)
                .map(|line| line.len() as u64)
                .sum(),
        )
    });
    add(Channel::Length, "line count", &|peer| {
        Some(features::lines(peer.text).count() as u64)
    });
    add(Channel::Length, "longest line", &|peer| {
        features::lines(peer.text)
            .map(|line| line.len() as u64)
            .max()
    });
    add(Channel::Time, "first date", &|peer| {
        features::first_date(peer.text)
    });
    add(Channel::Time, "modification time", &|peer| {
        let since_epoch = timestamps?
            .get(peer.path)?
            .duration_since(UNIX_EPOCH)
            .ok()?;
        since_epoch.as_nanos().try_into().ok()
    });
}

/// Equal values share their middle rank. A file without a value has no rank.
fn add_ranks(
    channel: Channel,
    measure: &'static str,
    values: &[Option<u64>],
    profiles: &mut [Profile],
) {
    let sorted = values.iter().flatten().sorted().collect_vec();
    for (value, profile) in values.iter().zip(profiles) {
        if let Some(value) = value {
            let below = sorted.partition_point(|other| *other < value);
            let up_to = sorted.partition_point(|other| *other <= value);
            profile.ranks.push((
                channel,
                measure,
                (below + up_to) * STEPS / (2 * sorted.len()),
            ));
        }
    }
}

fn add_marks<'a>(peers: &[Peer<'a>], channel: Channel, profiles: &mut [Profile<'a>]) {
    let mut bearers: HashMap<Feature, (usize, &str)> = HashMap::new();
    for (peer, profile) in peers.iter().zip(&mut *profiles) {
        let marks = &mut profile.marks[channel as usize];
        features::marks(peer.path, peer.text, channel, &mut |description| {
            marks.push(feature(description))
        });
        marks.sort_unstable();
        marks.dedup();
        for &mark in &*marks {
            bearers.entry(mark).or_insert((0, peer.path)).0 += 1;
        }
    }
    let share = |count: usize| count as f64 / peers.len() as f64;
    let usual = (bearers
        .iter()
        .filter(|(_, (count, _))| share(*count) >= MIN_SHARE_TO_LACK))
    .map(|(&mark, &(_, bearer))| (mark, bearer))
    .collect_vec();
    // Defects that are each odd in a way of their own share no mark, but they share being odd.
    let mut oddities = Vec::new();
    for profile in &mut *profiles {
        let marks = &mut profile.marks[channel as usize];
        let lacks = usual
            .iter()
            .filter(|(mark, _)| marks.binary_search(mark).is_err());
        profile.lacks[channel as usize] = lacks.copied().collect();
        let mut unique = 0;
        marks.retain(|mark| {
            let (count, _) = bearers[mark];
            unique += u64::from(count == 1);
            share(count) <= MAX_SHARE_TO_BEAR
        });
        oddities.push(Some(unique));
    }
    add_ranks(
        channel,
        "count of marks that no peer has",
        &oddities,
        profiles,
    );
}
