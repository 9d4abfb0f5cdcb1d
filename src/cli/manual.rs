//! `diptych completions` and `diptych man`, both made from the command definitions.

use clap::{Arg, ArgMatches, Command, value_parser};
use clap_complete::Shell;
use clap_mangen::Man;

use super::{Status, terminal};
use crate::error::{Error, Result};

pub fn completions_command() -> Command {
    Command::new("completions")
        .about("Print a shell's completion script")
        .arg(Arg::new("SHELL").required(true).value_parser(value_parser!(Shell)))
}

pub fn completions(matches: &ArgMatches) -> Result<Status> {
    let mut script = Vec::new();
    if let Some(&shell) = matches.get_one::<Shell>("SHELL") {
        clap_complete::generate(shell, &mut super::command(), "diptych", &mut script);
    }
    terminal::write(&script).map(|()| Status::Success)
}

pub fn man_command() -> Command {
    Command::new("man").about("Print the man page, with every command's options")
}

pub fn man(_: &ArgMatches) -> Result<Status> {
    let page = render_man().map_err(|cause| Error::Internal(cause.to_string()))?;
    terminal::write(page.as_bytes()).map(|()| Status::Success)
}

fn render_man() -> std::io::Result<String> {
    let command = super::command().disable_help_subcommand(true);
    let (man, mut page) = (Man::new(command.clone()), Vec::new());
    man.render_title(&mut page)?;
    man.render_name_section(&mut page)?;
    man.render_synopsis_section(&mut page)?;
    man.render_options_section(&mut page)?;
    man.render_extra_section(&mut page)?;
    let mut page = String::from_utf8_lossy(&page).replace(".SH EXTRA", ".SH EXIT STATUS");
    for subcommand in command.get_subcommands().filter(|subcommand| !subcommand.is_hide_set()) {
        let name = format!("diptych {}", subcommand.get_name());
        let (man, mut part) = (Man::new(subcommand.clone().bin_name(&name)), Vec::new());
        man.render_description_section(&mut part)?;
        man.render_synopsis_section(&mut part)?;
        man.render_options_section(&mut part)?;
        // One page serves for all, so a command's sections become subsections of it.
        page += &String::from_utf8_lossy(&part)
            .replace(".SH", ".SS")
            .replace(".SS DESCRIPTION", &format!(".SH {}", name.to_uppercase()));
    }
    Ok(page)
}
