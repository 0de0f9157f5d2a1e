//! Each planter edits where there is evidence, and declines where a reader could not tell.

use super::{assert_declines, assert_offers};

#[test]
fn a_claim_that_an_unlinked_note_repeats_is_reversed() {
    for (claim, reversed) in [
        (
            "Staging backups are restored automatically each night.",
            "restored manually each",
        ),
        (
            "Release branches must pass the smoke suite.",
            "must not pass",
        ),
        (
            "Contractors cannot approve production database changes.",
            "can approve",
        ),
        (
            "Clarity of writing beats volume of writing.",
            "Volume of writing beats clarity",
        ),
    ] {
        let files = [("a.md", claim), ("b.md", claim)];
        assert_offers(&files, "contradiction", "a.md", reversed, "b.md");
        assert_declines(&files[..1], "contradiction");
    }
}

#[test]
fn a_parallel_claim_about_another_subject_is_no_evidence() {
    let twice = |claim| [claim, claim];
    for [one, other] in [
        [
            "Once the boiler has warmed the controller will start regular pressure checks on every valve in the loop.",
            "Once the boiler has warmed the controller will start regular leak checks on every valve in the loop.",
        ],
        [
            "Large regional archives finish their nightly backup within 4 hours.",
            "Large regional archives finish their nightly restore within 4 hours.",
        ],
        twice("This alarm will sound when the failure rate passes 10 percent."),
        twice("The settings of the boiler alarm can be found here."),
        twice("For example, the staging archive is encrypted with the shared team key."),
    ] {
        for rule in ["contradiction", "number-mismatch"] {
            assert_declines(&[("a.md", one), ("b.md", other)], rule);
        }
    }
}

#[test]
fn a_sentence_that_was_copied_for_another_system_is_no_evidence() {
    let claim = "The nightly job will copy 400 files to the archive.";
    let declines = |files: &[(&str, &str)]| {
        for rule in ["contradiction", "number-mismatch"] {
            assert_declines(files, rule);
        }
    };
    for frame in ["1. Log in.\n2. @", "@\n\n```\nrun\n```", "## Backups\n\n@"] {
        let text = frame.replace('@', claim);
        declines(&[("mail.md", &text), ("shop.md", &text)]);
        let stated = [("mail.md", &*text), ("rules.md", claim)];
        assert_offers(&stated, "contradiction", "mail.md", "will not", "rules.md");
    }
    let gap = "\n".repeat(10);
    declines(&[("a.md", &format!("## Mail\n{claim}{gap}## Shop\n{claim}"))]);
}

#[test]
fn a_reversal_that_nobody_would_write_is_declined() {
    for claim in [
        "Visiting engineers will receive the following door badges:",
        "Widgets are small reusable interface parts.",
        "Ask better questions during design reviews.",
        "Page the owner if the nightly staging backup will fail.",
    ] {
        assert_declines(&[("a.md", claim), ("b.md", claim)], "contradiction");
    }
}

#[test]
fn code_quotations_and_comments_are_never_edited() {
    let claim = "Release branches must pass the smoke suite.";
    for frame in [
        "```\n@\n```",
        "`@`",
        "> @",
        "\"@\"",
        "%% @ %%",
        "<!-- @ -->",
        "~~@~~",
    ] {
        let text = frame.replace('@', claim);
        assert_declines(&[("a.md", &text), ("b.md", &text)], "contradiction");
    }
}

#[test]
fn a_superseded_note_or_a_parallel_claim_is_no_evidence() {
    let claim = "Release branches must pass the smoke suite.";
    let old = format!("Status: Superseded\n\n{claim}");
    assert_declines(&[("a.md", claim), ("b.md", &old)], "contradiction");
    let parallel = "Feature branches must pass the smoke suite.";
    assert_declines(&[("a.md", claim), ("b.md", parallel)], "contradiction");
}

#[test]
fn a_decision_is_turned_against_its_title() {
    let record = |decision| format!("# Retire the fax line\n\n## Decision\n\n{decision}\n");
    let plain = record("We will retire the fax line in May.");
    assert_offers(
        &[("a.md", &plain)],
        "contradiction",
        "a.md",
        "will not retire",
        "a.md",
    );
    for other in [
        "We will retire the fax line instead of the pager.",
        "We will retire the pager.",
    ] {
        assert_declines(&[("a.md", &record(other))], "contradiction");
    }
}

const OLD: (&str, &str) = (
    "0004-office-keys.md",
    "# 4. Office keys\n\nDate: 2021-03-10\n\n## Status\n\nAccepted\n\n\
     Amended by [9. Door badges](0009-door-badges.md)\n\n## Context\n\nKeys get lost.\n",
);
const NEW: (&str, &str) = (
    "0009-door-badges.md",
    "# 9. Door badges\n\nDate: 2021-03-24\n\n## Status\n\nAccepted\n\n\
     Amends [4. Office keys](0004-office-keys.md)\n",
);

#[test]
fn a_notice_is_lost_only_if_the_successor_still_tells() {
    assert_offers(
        &[OLD, NEW],
        "stale-statement",
        OLD.0,
        "Accepted\n\n## Context",
        NEW.0,
    );
    let superseded = (OLD.0, "# 4. Office keys\n\nStatus: Superseded\n");
    let successor = (NEW.0, &*NEW.1.replace("Amends", "Supersedes"));
    assert_offers(
        &[superseded, successor],
        "stale-statement",
        OLD.0,
        "Status: Accepted",
        NEW.0,
    );
    assert_declines(&[OLD, (NEW.0, "# 9. Door badges\n")], "stale-statement");
}

#[test]
fn a_value_goes_back_to_what_it_was() {
    let change = ("log.md", "The metrics port moved from 8125 to 9125.");
    let using = ("setup.md", "Send to the metrics port, 9125.");
    assert_offers(
        &[change, using],
        "stale-statement",
        using.0,
        "port, 8125",
        change.0,
    );
    assert_declines(
        &[change, ("hall.md", "The hall seats 9125.")],
        "stale-statement",
    );
}

#[test]
fn a_note_is_retired_only_while_another_recommends_it() {
    let target = ("Timeboxing.md", "# Timeboxing\n\nSet a limit.\n");
    let advice = ("Focus.md", "Use [[Timeboxing]] for chores.");
    let notice = "# Timeboxing\n\n.+\n\nSet a limit";
    assert_offers(
        &[target, advice],
        "stale-statement",
        target.0,
        notice,
        target.0,
    );
    for mention in ["Never use [[Timeboxing]].", "Some like [[Timeboxing]]."] {
        assert_declines(&[target, (advice.0, mention)], "stale-statement");
    }
}

#[test]
fn a_link_gets_the_number_of_another_record() {
    let wrong = r"\[[35]\. Office keys\]\(0004";
    assert_offers(&[OLD, NEW], "unfaithful-citation", NEW.0, wrong, OLD.0);
}

#[test]
fn a_link_is_redirected_only_to_a_note_on_another_subject() {
    let meant = ("Cost Models.md", "# Cost Models\n");
    let citing = ("Plan.md", "Start from our [[Cost Models|cost model]].");
    let other = ("Role Models.md", "# Role Models\n");
    let wrong = r"\[\[Role Models\|cost model";
    assert_offers(
        &[meant, citing, other],
        "unfaithful-citation",
        citing.0,
        wrong,
        meant.0,
    );
    for near in [
        "# Role Models\n\nThey come at a cost.",
        "# Role Models\n\n[[Cost Models|Also]]",
    ] {
        assert_declines(&[meant, citing, (other.0, near)], "unfaithful-citation");
    }
    let loose = (citing.0, "Start by [[Cost Models|modelling the costs]].");
    assert_declines(&[meant, loose, other], "unfaithful-citation");
}

#[test]
fn a_figure_parts_from_the_note_that_it_cites() {
    let cited = ("Retention.md", "Audit logs stay on disk for 40 days.");
    let citing = ("Faq.md", "Audit logs stay 40 days, says [[Retention]].");
    assert_offers(
        &[cited, citing],
        "unfaithful-citation",
        citing.0,
        "stay [35]0 days",
        cited.0,
    );
}

#[test]
fn a_count_is_changed_only_where_it_was_right_and_the_list_is_closed() {
    let list = "\n\n- red\n- amber\n- green\n";
    let right = format!("There are three states:{list}");
    assert_offers(
        &[("a.md", &right)],
        "number-mismatch",
        "a.md",
        "(two|four) states",
        "a.md",
    );
    for opening in ["There are four states:", "There are at least three states:"] {
        assert_declines(&[("a.md", &format!("{opening}{list}"))], "number-mismatch");
    }
}

#[test]
fn a_figure_that_two_notes_give_is_changed_in_one() {
    let fact = "The billing queue holds 400 jobs per worker.";
    let files = [("a.md", fact), ("b.md", fact)];
    assert_offers(&files, "number-mismatch", "b.md", "[35]00 jobs", "a.md");
    let other = "The print shop takes 400 jobs a year.";
    assert_declines(&[files[0], ("b.md", other)], "number-mismatch");
}

#[test]
fn a_record_takes_the_number_of_the_one_before() {
    let next = ("0005-parking.md", "# 5. Parking\n");
    assert_offers(
        &[OLD, next],
        "number-mismatch",
        next.0,
        "# 4. Parking",
        OLD.0,
    );
    assert_declines(&[OLD, NEW], "number-mismatch");
}

#[test]
fn a_record_is_dated_before_the_one_that_it_amends() {
    assert_offers(&[OLD, NEW], "date-conflict", NEW.0, "2021-02-24", OLD.0);
    assert_declines(
        &[OLD, (NEW.0, &NEW.1.replace("Amends", "See"))],
        "date-conflict",
    );
}

#[test]
fn a_system_becomes_a_rival_that_the_record_never_weighed() {
    let record = "# Kafka for events\n\n## Decision\n\nOrders go through Kafka.\n";
    assert_offers(
        &[("a.md", record)],
        "wrong-name",
        "a.md",
        "through RabbitMQ",
        "a.md",
    );
    assert_declines(
        &[("a.md", &format!("{record}\nRabbitMQ was slower.\n"))],
        "wrong-name",
    );
}

#[test]
fn an_abbreviation_is_misspelt_only_where_it_is_spelt_out() {
    let spelt = "Write a root cause analysis (RCA).\n\nFile the RCA by Friday.";
    assert_offers(
        &[("a.md", spelt)],
        "wrong-name",
        "a.md",
        "the RAC by",
        "a.md",
    );
    assert_declines(
        &[("a.md", "Write a report (RCA).\n\nFile the RCA.")],
        "wrong-name",
    );
}

#[test]
fn a_person_is_renamed_only_against_a_note_on_the_same_subject() {
    let fact = ("a.md", "Laura Quist signs the vendor contracts.");
    assert_offers(
        &[fact, ("b.md", fact.1)],
        "wrong-name",
        "a.md",
        "Linda Quist",
        "b.md",
    );
    assert_declines(&[fact, ("b.md", "Laura Quist plays chess.")], "wrong-name");
}

#[test]
fn neighbouring_definitions_exchange_their_terms() {
    let terms = "- Lead time: days between merging code and shipping it.\n\
                 - Churn: share of paying customers leaving each month.\n";
    let files = [("a.md", terms), ("b.md", terms)];
    assert_offers(
        &files,
        "wrong-name",
        "a.md",
        "Churn: days.*\n- Lead time: share",
        "b.md",
    );
}
