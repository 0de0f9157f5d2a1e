//! An audit from start to end: prepare it, start its run, and conclude from the run folder.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};

use super::tasks::{Division, asks_about};
use super::{AuditResult, Baseline, Change, Status, Terms, gates, levels, origins, stores};
use crate::base::file::write_whole;
use crate::base::text;
use crate::input::checklist::Checklist;
use crate::input::corpus::{Chosen, Corpus, Selection};
use crate::input::finding::Finding;
use crate::input::pool::{Fault, Harm};
use crate::input::{gate, git};
use crate::plan::division::{self, Divider, Memory};
use crate::plan::experiment::{Experiment, Purpose, Settings, SourceSettings};
use crate::plan::model;
use crate::plan::slot::Part;
use crate::plan::source::{Material, OpenSource, checklist_for, lenses_for};
use crate::record::run::RunRecord;
use crate::scoring::analysis::{Analysis, analyse};
use crate::workflow::run::{self, ActiveRun, Setup};

const SARIF_FILE: &str = "audit.sarif";

/// What fails an audit.
#[derive(Default)]
pub struct Policy {
    pub since: Option<String>,
    pub baseline: Option<PathBuf>,
    pub write_baseline: Option<PathBuf>,
    pub prune_baseline: bool,
    pub warn: Vec<String>,
    pub fail: Vec<String>,
    pub min_harm: Option<Harm>,
}

/// An audit that is checked and divided, and has sent nothing.
pub struct Prepared {
    pub experiment: Experiment,
    pub source: OpenSource,
    dir: PathBuf,
    warned: BTreeSet<String>,
    min_harm: Option<Harm>,
    baseline: Option<Baseline>,
    write_baseline: Option<PathBuf>,
    prune_baseline: Option<PathBuf>,
    change: Option<Change>,
    selection: Selection,
    out_of_scope: usize,
    lint: Vec<Finding>,
    memory: Memory,
}

impl Prepared {
    /// Takes from `settings` how to audit, and nothing of what an arm was measured on. A dry run
    /// spares itself the checks of the earlier commit.
    pub fn new(
        chosen: Chosen,
        settings: Settings,
        policy: &Policy,
        check_options: gate::Options,
        part: Option<Part>,
        reuse: Option<&Path>,
        is_dry_run: bool,
    ) -> Result<Self> {
        let Chosen {
            root,
            corpus,
            selection,
        } = chosen;
        let dir = &root;
        ensure!(
            corpus.documents().next().is_some(),
            "{} holds no Markdown document that is readable and not hidden, ignored or excluded",
            dir.display()
        );
        selection.check(&corpus)?;
        ensure!(
            selection.is_whole() || policy.write_baseline.is_none(),
            "a baseline is written for a whole corpus; give one folder"
        );
        let has_other_lenses = !settings.source.lenses.is_empty();
        let lenses = lenses_for(&corpus, &settings.source.lenses);
        let source = SourceSettings {
            corpus: Some(dir.to_owned()),
            lenses,
            judge: settings.source.judge.clone(),
            ..SourceSettings::default()
        };
        let experiment = Settings {
            source,
            trials: 1,
            sweep: None,
            ..settings
        }
        .settle(Purpose::Audit)?;
        ensure!(
            policy.min_harm.is_none() || experiment.source.judge().is_some(),
            "--min-harm needs a --judge to rate the harm"
        );
        let checklist = checklist_for(&corpus, experiment.source.lenses())?;
        let asks_model = experiment.arms[0].uses_model();
        if !asks_model {
            gate::refuse_unstated_rules(&checklist)?;
        }
        let warned = levels::warned_by(
            &policy.warn,
            &policy.fail,
            corpus.settings(),
            has_other_lenses,
            &checklist,
        )?;
        let baseline = policy.baseline.as_deref().map(Baseline::load).transpose()?;
        if let Some(folder) = baseline.as_ref().and_then(|it| it.other_folder(dir)) {
            let whose = format!(
                "the baseline names its files from {folder} in the repository; give that as --root"
            );
            ensure!(!policy.prune_baseline, whose);
            text::notice(&whose);
        }
        (policy.write_baseline.as_deref())
            .map(Baseline::replaced_at)
            .transpose()?;

        let mut lint = gate::lint_by(&corpus, &checklist);
        let checks = (experiment.run_checks && !is_dry_run).then_some(&check_options);
        let since = |revision| Change::since(revision, dir, &corpus, &checklist, &mut lint, checks);
        let change = policy.since.as_deref().map(since).transpose()?;
        let scope = scope(
            &corpus,
            &selection,
            change.as_ref(),
            asks_model.then_some(&checklist),
        );
        let out_of_scope = corpus.documents().count() - scope.len();
        let scope = (change.is_some() || out_of_scope > 0).then_some(&scope);
        let room = division::room(&experiment, &checklist)?;
        ensure!(
            room > 0,
            "the window leaves no room for a note beside the rules and the reply; raise --window \
             or use fewer --lenses"
        );
        let arm = &experiment.arms[0];
        let (memory, changed) = (Memory::new(reuse), change.as_ref().map(|it| &it.lines));
        let traits = experiment.model_for(arm, None).map(model::traits);
        let division = traits.transpose()?.map(|traits| Division {
            corpus: &corpus,
            checklist: &checklist,
            arm,
            divider: Divider::new(&corpus, &lint, arm, room).for_audit(&memory, changed),
            scope,
            caches: traits.caches,
        });
        let material = Material {
            tasks: division.map(|division| division.tasks()),
            part,
            check_options,
            ..Material::supplied(corpus, checklist, experiment.source.lenses())?
        };
        Ok(Self {
            experiment,
            source: OpenSource::Fixed(material.into()),
            dir: dir.to_owned(),
            warned,
            min_harm: policy.min_harm,
            baseline,
            write_baseline: policy.write_baseline.clone(),
            prune_baseline: policy.baseline.clone().filter(|_| policy.prune_baseline),
            change,
            selection,
            out_of_scope,
            lint,
            memory,
        })
    }

    pub fn start(self, setup: Setup) -> Result<(ActiveRun, Terms)> {
        let run = stores::create_run(self.experiment, self.source, setup, &self.dir)?;
        self.memory.save();
        let material = run.first_material().context("the run has no corpus")?;
        let mut gate_findings = gates::findings(material, self.lint);
        gate_findings.retain(|finding| self.selection.holds(&finding.file));
        let terms = Terms {
            version: Terms::VERSION,
            prefix: git::prefix(&self.dir),
            warned: self.warned,
            min_harm: self.min_harm,
            baseline: self.baseline,
            write_baseline: self.write_baseline,
            prune_baseline: self.prune_baseline,
            change: self.change,
            part: material.part,
            missing_parts: Vec::new(),
            gate_findings,
            out_of_scope: Some(self.out_of_scope),
            unchecked_links: gate::unchecked_links(&material.corpus, &self.selection).len(),
            selection: self.selection,
            notices: material.corpus.notices().to_vec(),
        };
        terms.save(run.path())?;
        Ok((run, terms))
    }
}

/// The documents to judge: those that were chosen, that the change bears on, and to which some rule
/// for agents applies.
fn scope(
    corpus: &Corpus,
    selection: &Selection,
    change: Option<&Change>,
    for_agents: Option<&Checklist>,
) -> BTreeSet<String> {
    let judged = corpus.documents().filter(|path| {
        selection.holds(path)
            && change.is_none_or(|change| change.scope.contains(*path))
            && for_agents.is_none_or(|checklist| asks_about(checklist, path))
    });
    judged.map(str::to_owned).collect()
}

/// Runs the arm, and then any judge on the faults that would be shown.
pub fn spend(active: &mut ActiveRun, terms: &Terms) -> Result<()> {
    if active.finish()? {
        run::judge(active, |run| shown_faults(run, terms))?;
    }
    Ok(())
}

fn shown_faults<'a>(run: &'a RunRecord, terms: &Terms) -> Vec<&'a Fault> {
    let analysis = analyse(run);
    let items = AuditResult::new(&analysis, terms).findings;
    let of_agents = items
        .iter()
        .filter(|item| item.group.is_some() && run.trials[0].arms[0].model.is_some());
    of_agents
        .filter_map(|item| run.pool()?.fault(item.finding))
        .collect()
}

/// Decides the audit, and writes its SARIF and any new or pruned baseline.
pub fn conclude<'a>(
    analysis: &'a Analysis,
    terms: &'a Terms,
    folder: &Path,
) -> Result<AuditResult<'a>> {
    let mut result = AuditResult::new(analysis, terms);
    match &terms.write_baseline {
        Some(_) if result.status == Status::Incomplete => {
            text::notice("no baseline is written until the audit is complete");
        }
        Some(path) => {
            Baseline::of(&result, Baseline::replaced_at(path)?).save(path)?;
            text::notice(&format!("give later audits --baseline {}", path.display()));
            result.status = Status::Recorded;
        }
        None => {}
    }
    if let Some(path) = &terms.prune_baseline {
        let (fixed, rest) = Baseline::load(path)?.pruned(&result);
        if !fixed.is_empty() {
            rest.save(path)?;
        }
    }
    result.origins = origins::gather_and_save(&result, folder)?;
    let sarif = serde_json::to_string_pretty(&result.to_sarif())? + "\n";
    write_whole(&folder.join(SARIF_FILE), &sarif)?;
    Ok(result)
}
