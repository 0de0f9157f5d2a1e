//! Naming an arm on the command line, and checking its parameters.

use std::str::FromStr;

use anyhow::{Result, bail};
use clap::ValueEnum;
use itertools::Itertools;

use super::{Arm, Kind, Policy};

/// The most agents or shards that one parameter may ask for.
const MAX_K: usize = 10_000;
const MAX_ROUNDS: u32 = 20;

impl Kind {
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }
}

impl Arm {
    pub fn of(kind: Kind) -> Self {
        Self {
            name: kind.name(),
            kind,
            ..Self::default()
        }
    }

    /// For the context experiment. Fresh comes first, and so is the arm that the others are set against.
    pub fn of_each_policy() -> Vec<Self> {
        let policies = [
            ("fresh", Policy::Fresh),
            ("self", Policy::Author),
            ("contaminated", Policy::Contaminated),
        ];
        let arm = |(name, policy): (&str, Policy)| Self {
            name: name.to_owned(),
            policy: Some(policy),
            ..Self::of(Kind::Solo)
        };
        policies.map(arm).into()
    }

    /// Names each arm that has no name by its kind or, where that would clash, as `--arms` spells it.
    pub fn name_all(arms: &mut [Self]) {
        let plain = |arm: &Self| match arm.name.is_empty() {
            true => arm.kind.name(),
            false => arm.name.clone(),
        };
        let counts = arms.iter().counts_by(plain);
        for arm in arms.iter_mut().filter(|arm| arm.name.is_empty()) {
            arm.name = match counts[&arm.kind.name()] {
                1 => arm.kind.name(),
                _ => arm.spelling(),
            };
        }
    }

    fn spelling(&self) -> String {
        let parts = [
            (self.k.or(self.lenses_per_agent)).map(|count| format!(":{count}")),
            self.rounds.map(|rounds| format!("+rounds={rounds}")),
            self.hops.map(|hops| format!("+hops={hops}")),
            self.min_votes.map(|votes| format!("+votes={votes}")),
            self.verifier.then(|| "+verifier".to_owned()),
        ];
        self.kind.name() + &parts.iter().flatten().join("")
    }

    pub fn rounds(&self) -> u32 {
        self.rounds.unwrap_or(1)
    }

    pub fn uses_model(&self) -> bool {
        !matches!(self.kind, Kind::Lint | Kind::Prove)
    }

    /// Refuses a parameter that the kind would ignore, since the user expects it to matter.
    pub fn validate(&self) -> Result<()> {
        use Kind::{Grid, Panel, Repeat, Shard};
        let is = |kinds: &[Kind]| kinds.contains(&self.kind);
        let counts = [
            ("k", self.k, is(&[Repeat, Shard, Grid])),
            (
                "lenses_per_agent",
                self.lenses_per_agent,
                is(&[Panel, Grid]),
            ),
            ("min_votes", self.min_votes, self.uses_model()),
        ];
        for (parameter, value, _) in counts {
            if value.is_some_and(|value| !(1..=MAX_K).contains(&value)) {
                bail!("arm `{}`: {parameter} must be from 1 to {MAX_K}", self.name);
            }
        }
        if !(1..=MAX_ROUNDS).contains(&self.rounds()) {
            bail!("arm `{}`: rounds must be from 1 to {MAX_ROUNDS}", self.name);
        }
        let others = [
            (
                "rounds",
                self.rounds.is_some(),
                self.uses_model() && self.policy.is_none(),
            ),
            ("hops", self.hops.is_some(), is(&[Shard, Grid])),
            ("stance", self.stance.is_some(), self.uses_model()),
            ("model", self.model.is_some(), self.uses_model()),
        ];
        let counts = counts.map(|(parameter, value, fits)| (parameter, value.is_some(), fits));
        match counts
            .iter()
            .chain(&others)
            .find(|(_, set, fits)| *set && !fits)
        {
            Some((parameter, ..)) => {
                bail!(
                    "arm `{}`: a {} arm has no {parameter}",
                    self.name,
                    self.kind.name()
                )
            }
            None if self.verifier && !self.uses_model() => {
                bail!("arm `{}` has no model for a verifier", self.name)
            }
            None => Ok(()),
        }
    }
}

/// `KIND[:N][+rounds=R][+hops=H][+votes=M][+verifier]`, where N is `k`, or a panel's lenses per agent.
impl FromStr for Arm {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let name = text.trim().to_lowercase();
        let number = |text: &str| -> Result<usize, String> {
            text.parse()
                .map_err(|_| format!("`{text}` is not a number"))
        };
        let mut parts = name.split('+');
        let head = parts.next().unwrap_or_default();
        let (kind, count) = match head.split_once(':') {
            Some((kind, count)) => (kind, Some(number(count)?)),
            None => (head, None),
        };
        let kind = <Kind as ValueEnum>::from_str(kind, false).map_err(|_| {
            let kinds: Vec<_> = Kind::value_variants()
                .iter()
                .map(|kind| kind.name())
                .collect();
            format!("`{kind}` is not one of {}", kinds.join(", "))
        })?;
        let mut arm = Self {
            name: name.clone(),
            ..Self::of(kind)
        };
        match kind {
            Kind::Panel => arm.lenses_per_agent = count,
            _ => arm.k = count,
        }
        for option in parts {
            match option.split_once('=') {
                Some(("votes", votes)) => arm.min_votes = Some(number(votes)?),
                Some(("hops", hops)) => arm.hops = Some(number(hops)?),
                Some(("rounds", rounds)) => {
                    arm.rounds = Some(u32::try_from(number(rounds)?).unwrap_or(u32::MAX))
                }
                None if option == "verifier" => arm.verifier = true,
                _ => {
                    return Err(format!(
                        "`+{option}` is none of +hops=H, +rounds=R, +votes=M and +verifier"
                    ));
                }
            }
        }
        Ok(arm)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_name_carries_the_parameters() {
        let arm: Arm = "Repeat:3+votes=2+verifier".parse().unwrap();
        assert_eq!(
            (arm.kind, arm.k, arm.min_votes),
            (Kind::Repeat, Some(3), Some(2))
        );
        assert!(arm.verifier);
        assert_eq!("panel:2".parse::<Arm>().unwrap().lenses_per_agent, Some(2));
    }

    #[test]
    fn an_arm_without_a_name_is_spelt_out_only_where_its_kind_would_clash() {
        let named = |specs: &[&str]| {
            let unnamed = |spec: &&str| Arm {
                name: String::new(),
                ..spec.parse().unwrap()
            };
            let mut arms = specs.iter().map(unnamed).collect_vec();
            Arm::name_all(&mut arms);
            arms.into_iter().map(|arm| arm.name).collect_vec()
        };
        assert_eq!(named(&["solo+rounds=3", "panel:2"]), ["solo", "panel"]);
        let clashing = [
            "solo+rounds=3",
            "solo",
            "panel",
            "panel:2",
            "grid:2",
            "grid:2+rounds=2+hops=1+votes=2+verifier",
        ];
        assert_eq!(named(&clashing), clashing);
    }

    #[test]
    fn unknown_or_idle_parameters_are_refused() {
        for name in ["jury", "repeat:x", "solo+judge", ""] {
            assert!(name.parse::<Arm>().is_err(), "{name}");
        }
        for name in [
            "solo:2",
            "shard:0",
            "lint+votes=2",
            "prove+verifier",
            "lint+rounds=2",
            "solo+rounds=0",
        ] {
            assert!(name.parse::<Arm>().unwrap().validate().is_err(), "{name}");
        }
    }
}
