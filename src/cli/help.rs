//! The list of commands in `fanaudit --help`, in groups, since clap has only one heading for them.

use std::fmt::Write;

use clap::Command;

const GROUPS: [(&str, &[&str]); 4] = [
    ("Check your notes", &["lint", "audit", "compare", "fix"]),
    ("Work with a run", &["resume", "report", "review"]),
    ("Set up", &["init", "doctor", "completions"]),
    (
        "Experiment on known defects",
        &[
            "run", "sweep", "score", "verify", "generate", "plant", "import", "probe", "context",
        ],
    ),
];

pub fn grouped(program: Command) -> Command {
    let styles = program.get_styles();
    let (header, literal) = (styles.get_header(), styles.get_literal());
    let names = GROUPS.iter().flat_map(|(_, names)| *names);
    let width = names.map(|it| it.len()).max().unwrap_or_default();
    let mut template = "{about-with-newline}\n{usage-heading} {usage}\n".to_owned();
    for (heading, names) in GROUPS {
        let _ = writeln!(template, "\n{header}{heading}:{header:#}");
        for command in names.iter().filter_map(|it| program.find_subcommand(it)) {
            let (name, about) = (
                command.get_name(),
                command.get_about().cloned().unwrap_or_default(),
            );
            let _ = writeln!(template, "  {literal}{name:width$}{literal:#}  {about}");
        }
    }
    let _ = write!(
        template,
        "\n{header}Options:{header:#}\n{{options}}\n\n`fanaudit help COMMAND` gives a command's flags and examples."
    );
    program.help_template(template)
}

#[cfg(test)]
mod tests {
    use clap::CommandFactory;
    use itertools::Itertools;

    use super::*;
    use crate::cli::Cli;

    #[test]
    fn every_command_is_listed_once_and_lint_comes_first() {
        let help = grouped(Cli::command()).render_help().to_string();
        let indented = help.lines().filter(|it| it.starts_with("  "));
        let listed = indented.filter_map(|it| it.split_whitespace().next());
        let listed = listed.filter(|it| !it.starts_with('-')).collect_vec();
        assert_eq!(listed[0], "lint");
        let program = Cli::command();
        let all = program.get_subcommands().map(Command::get_name);
        itertools::assert_equal(listed.into_iter().sorted(), all.sorted());
    }

    #[test]
    fn every_example_can_be_pasted_from_a_help_of_the_usual_width() {
        const WIDTH: usize = 100;
        for command in Cli::command().get_subcommands() {
            let examples = command.get_after_help().unwrap().to_string();
            let wrapped = examples.lines().find(|it| it.len() > WIDTH);
            assert_eq!(wrapped, None);
        }
    }
}
