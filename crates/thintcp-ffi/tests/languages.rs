//! The library as C, C++ and Python use it.

use std::path::PathBuf;
use std::process::Command;

const STRICT: &str = "-Wall -Wextra -Wpedantic -Wconversion -Werror -Iinclude";
const SANITIZED: &str = "-std=c11 -g -fsanitize=address,undefined -fno-sanitize-recover=all";

/// Cargo puts both libraries beside this test.
fn library(extension: &str) -> PathBuf {
    let test = std::env::current_exe().unwrap();
    test.with_file_name(format!("libthintcp_ffi.{extension}"))
}

fn command(line: &str) -> Command {
    let mut words = line.split_whitespace();
    let mut command = Command::new(words.next().unwrap());
    command.args(words).current_dir(env!("CARGO_MANIFEST_DIR"));
    command
}

/// Returns its standard output.
#[track_caller]
fn succeed(command: &mut Command) -> String {
    let output = command.output();
    let output = output.unwrap_or_else(|e| panic!("{command:?}: {e}; see scripts/packages"));
    let [out, errors] = [&output.stdout, &output.stderr].map(|text| String::from_utf8_lossy(text));
    assert!(output.status.success(), "{command:?}:\n{out}{errors}");
    out.into_owned()
}

#[test]
#[ignore = "needs cbindgen"]
fn the_header_is_the_one_that_cbindgen_makes() {
    let generated = succeed(&mut command("cbindgen --config cbindgen.toml src/lib.rs"));
    let is_current = generated == include_str!("../include/thintcp.h");
    assert!(
        is_current,
        "generate it again: see the top of cbindgen.toml"
    );
}

#[test]
#[ignore = "needs g++"]
fn the_header_is_valid_cpp() {
    let line = format!("g++ {STRICT} -std=c++11 -fsyntax-only -x c++ include/thintcp.h");
    succeed(&mut command(&line));
}

#[test]
#[ignore = "needs gcc's sanitizers"]
fn the_c_example_runs_under_address_sanitizer_with_either_library() {
    for extension in ["a", "so"] {
        let program = PathBuf::from(env!("CARGO_TARGET_TMPDIR")).join(format!("echo-{extension}"));
        let mut compiler = command(&format!("gcc {STRICT} {SANITIZED} examples/echo.c"));
        compiler.arg(library(extension)).args(["-lm", "-o"]);
        succeed(compiler.arg(&program));
        let said = succeed(&mut Command::new(program));
        assert!(
            said.starts_with("2000 bytes came back from 127.0.0.1:7000"),
            "{said}"
        );
    }
}

#[test]
#[ignore = "needs Python"]
fn python_calls_it_through_ctypes() {
    succeed(command("python3 tests/from_python.py").arg(library("so")));
}
