//! The protocol links into a program that has no `std`.

use std::fs;
use std::path::Path;
use std::process::Command;

use thintcp_tests::{Process, workspace_root};

#[test]
fn a_static_library_with_its_own_allocator_and_panic_handler_links_and_runs() {
    let package = workspace_root().join("tests/no_std");
    let target = Path::new(env!("CARGO_TARGET_TMPDIR")).join("no_std");
    // It gets the versions that the workspace has locked.
    fs::copy(
        workspace_root().join("Cargo.lock"),
        package.join("Cargo.lock"),
    )
    .unwrap();
    let run = |command: &mut Command| Process::spawn(command.current_dir(&package)).finish();

    // A dependency that brought in `std` would clash with the library's panic handler here.
    run(Command::new(env!("CARGO"))
        .args(["build", "--offline", "--target-dir"])
        .arg(&target));
    let (library, program) = (
        target.join("debug/libthintcp_no_std.a"),
        target.join("program"),
    );
    run(Command::new("cc")
        .arg(library)
        .args(["-Wl,--gc-sections", "-o"])
        .arg(&program));
    run(&mut Command::new(program));
}
