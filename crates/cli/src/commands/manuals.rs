//! `thintcp manuals`: man pages and shell completions, made from the flags themselves.

use std::fs;
use std::path::PathBuf;

use clap::CommandFactory;
use clap_complete::{Generator, Shell};

use super::Tools;
use crate::daemon;
use crate::error::{Context, Result};

/// Write the man pages and shell completions of thintcp and thintcp-tun
#[derive(Debug, clap::Args)]
pub(super) struct Args {
    /// Where to put them, laid out as in /usr/local/share
    directory: PathBuf,
}

pub(super) fn run(args: Args) -> Result {
    let write = |mut command: clap::Command| {
        let name = command.get_name().to_owned();
        let pages = args.directory.join("man/man1");
        fs::create_dir_all(&pages)?;
        clap_mangen::generate_to(command.clone(), &pages)?;
        for (shell, place, file) in [
            (Shell::Bash, "bash-completion/completions", name.clone()),
            (
                Shell::Zsh,
                "zsh/vendor-completions",
                Shell::Zsh.file_name(&name),
            ),
            (
                Shell::Fish,
                "fish/vendor_completions.d",
                Shell::Fish.file_name(&name),
            ),
        ] {
            let (mut script, place) = (Vec::new(), args.directory.join(place));
            clap_complete::generate(shell, &mut command, &name, &mut script);
            fs::create_dir_all(&place)?;
            fs::write(place.join(file), script)?;
        }
        std::io::Result::Ok(())
    };
    let written = [Tools::command(), daemon::Args::command()]
        .into_iter()
        .try_for_each(write);
    written.context(format!("cannot write to {}", args.directory.display()))
}
