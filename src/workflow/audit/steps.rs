//! An audit from start to end: prepare it, start its run, and conclude from the run folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::{AuditResult, Baseline, Change, Status, Terms, gates, levels, shards, stores};
use crate::base::file::write_whole;
use crate::base::text;
use crate::defects::plant;
use crate::input::checklist::Checklist;
use crate::input::corpus::Corpus;
use crate::input::{gate, git};
use crate::plan::experiment::{Experiment, Purpose, Settings, SourceSettings};
use crate::plan::source::{Material, OpenSource};
use crate::scoring::analysis::Analysis;
use crate::workflow::run::{ActiveRun, Setup};

const SARIF_FILE: &str = "audit.sarif";

/// What fails an audit.
#[derive(Default)]
pub struct Policy {
    pub since: Option<String>,
    pub baseline: Option<PathBuf>,
    pub write_baseline: Option<PathBuf>,
    pub warn: Vec<String>,
    pub fail: Vec<String>,
}

/// An audit that is checked and divided, and has sent nothing.
pub struct Prepared {
    pub experiment: Experiment,
    pub source: OpenSource,
    dir: PathBuf,
    warned: BTreeSet<String>,
    baseline: Option<Baseline>,
    write_baseline: Option<PathBuf>,
    change: Option<Change>,
}

impl Prepared {
    /// Takes from `settings` how to audit, and nothing of what an arm was measured on. A dry run
    /// spares itself the checks of the earlier commit.
    pub fn new(
        dir: &Path,
        settings: Settings,
        policy: &Policy,
        check_options: gate::Options,
        is_dry_run: bool,
    ) -> Result<Self> {
        let corpus = Corpus::load(dir)?;
        ensure!(
            corpus.documents().next().is_some(),
            "{} holds no Markdown document that is readable and not hidden or ignored",
            dir.display()
        );
        let lenses = match settings.source.lenses.is_empty() {
            true => plant::default_lenses(&corpus),
            false => settings.source.lenses.clone(),
        };
        let source = SourceSettings {
            corpus: Some(dir.to_owned()),
            lenses,
            ..SourceSettings::default()
        };
        let experiment = Settings {
            source,
            trials: 1,
            sweep: None,
            ..settings
        }
        .settle(Purpose::Audit)?;
        let checklist = Checklist::load(experiment.source.lenses())?;
        let warned = levels::warned_rules(&policy.warn, &policy.fail, &checklist)?;
        let baseline = policy.baseline.as_deref().map(Baseline::load).transpose()?;
        (policy.write_baseline.as_deref())
            .map(Baseline::replaced_at)
            .transpose()?;

        let lint = gate::lint(&corpus);
        let checks = (experiment.run_checks && !is_dry_run).then_some(&check_options);
        let since = |revision| Change::since(revision, dir, &corpus, &lint, checks);
        let change = policy.since.as_deref().map(since).transpose()?;
        let scope = change.as_ref().map(|change| &change.scope);
        let material = Material {
            shards: shards::divide(&experiment, &corpus, &checklist, &lint, scope)?,
            check_options,
            ..Material::supplied(corpus, checklist, experiment.source.lenses())?
        };
        Ok(Self {
            experiment,
            source: OpenSource::Fixed(material.into()),
            dir: dir.to_owned(),
            warned,
            baseline,
            write_baseline: policy.write_baseline.clone(),
            change,
        })
    }

    pub fn start(self, setup: Setup) -> Result<(ActiveRun, Terms)> {
        let run = stores::create_run(self.experiment, self.source, setup, &self.dir)?;
        let material = run.first_material().context("the run has no corpus")?;
        let terms = Terms {
            version: Terms::VERSION,
            prefix: git::prefix(&self.dir),
            warned: self.warned,
            baseline: self.baseline,
            write_baseline: self.write_baseline,
            change: self.change,
            gate_findings: gates::findings(material),
            notices: material.corpus.notices().to_vec(),
        };
        terms.save(run.path())?;
        Ok((run, terms))
    }
}

/// Decides the audit, and writes its SARIF and any new baseline.
pub fn conclude<'a>(
    analysis: &'a Analysis,
    terms: &'a Terms,
    folder: &Path,
) -> Result<AuditResult<'a>> {
    let mut result = AuditResult::new(analysis, terms);
    match &terms.write_baseline {
        Some(_) if result.status == Status::Incomplete => {
            text::tell("note: no baseline is written until the audit is complete");
        }
        Some(path) => {
            Baseline::of(&result, Baseline::replaced_at(path)?).save(path)?;
            text::tell(&format!(
                "note: give later audits --baseline {}",
                path.display()
            ));
            result.status = Status::Recorded;
        }
        None => {}
    }
    let sarif = serde_json::to_string_pretty(&result.to_sarif())? + "\n";
    write_whole(&folder.join(SARIF_FILE), &sarif)?;
    Ok(result)
}
