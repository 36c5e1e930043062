//! Runs the `console` blocks of README.md and docs/.
//!
//! A line that starts with `$ ` is a shell command, continued by a final backslash. The lines up to the next are what
//! it prints, on either stream; `...` there stands for any text. The commands of a page share a new folder that has
//! the repository's examples, so they may write files.

use std::fs;
use std::os::unix::fs::symlink;
use std::path::Path;
use std::process::Command;

use crate::harness::{LANESMITH, repository};

struct Example {
    command: String,
    output: String,
}

fn examples(page: &str) -> Vec<Example> {
    let mut examples: Vec<Example> = Vec::new();
    let mut lines = page.lines();
    while lines.any(|line| line == "```console") {
        for line in lines.by_ref().take_while(|&line| line != "```") {
            match (line.strip_prefix("$ "), examples.last_mut()) {
                (Some(command), _) => examples.push(Example { command: command.to_owned(), output: String::new() }),
                (None, Some(last)) if last.command.ends_with('\\') => last.command += &format!("\n{line}"),
                (None, Some(last)) => last.output += &format!("{line}\n"),
                (None, None) => panic!("a console block starts with `{line}`, which is no command"),
            }
        }
    }
    examples
}

fn matches(pattern: &str, text: &str) -> bool {
    let Some((head, rest)) = pattern.split_once("...") else { return pattern == text };
    let Some(text) = text.strip_prefix(head) else { return false };
    (0..=text.len()).any(|skipped| text.get(skipped..).is_some_and(|text| matches(rest, text)))
}

/// Editors drop the blanks at the ends of lines.
fn trimmed(text: &str) -> String {
    text.trim().lines().map(str::trim_end).collect::<Vec<_>>().join("\n")
}

/// What the page's commands print, wherever that is not what it says.
fn differences(page: &Path) -> Vec<String> {
    let folder = tempfile::tempdir().unwrap();
    for name in ["benchmarks", "docs", "examples"] {
        symlink(repository().join(name), folder.path().join(name)).unwrap();
    }
    let path = format!("{}:{}", Path::new(LANESMITH).parent().unwrap().display(), std::env::var("PATH").unwrap());
    let run = |Example { command, output }: Example| {
        // Cargo has just built this very program.
        let command = command.replace("cargo run --release --", "lanesmith");
        let mut shell = Command::new("sh");
        shell.args(["-c", &format!("exec 2>&1\n{command}")]).current_dir(&folder);
        let printed = shell.env("PATH", &path).env("NO_COLOR", "1").output().unwrap().stdout;
        let printed = String::from_utf8_lossy(&printed);
        let is_true = matches(&trimmed(&output), &trimmed(&printed));
        (!is_true).then(|| format!("{}\n$ {command}\n{printed}--- but the page says:\n{output}", page.display()))
    };
    examples(&fs::read_to_string(page).unwrap()).into_iter().filter_map(run).collect()
}

#[test]
fn the_manual_is_true() {
    let readme = repository().join("README.md");
    assert!(!examples(&fs::read_to_string(&readme).unwrap()).is_empty());
    let docs = fs::read_dir(repository().join("docs")).unwrap().map(|entry| entry.unwrap().path());
    let pages = docs.filter(|path| path.extension().is_some_and(|extension| extension == "md")).chain([readme]);
    let differences: Vec<_> = pages.flat_map(|page| differences(&page)).collect();
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_false_page_is_caught() {
    let page = tempfile::NamedTempFile::new().unwrap();
    fs::write(&page, "```console\n$ echo a \\\n  b c\na ... c\n$ echo a\nb\n$ echo a b\n... a\n```\n").unwrap();
    assert_eq!(differences(page.path()).len(), 2);
}
