//! How the command behaves in a shell.

use std::process::Stdio;

use crate::harness::{Folder, Outcome};

#[test]
fn a_mistake_in_the_flags_exits_1() {
    Folder::new().run("run k.pisa --gird 4").failure(&["--grid"]);
}

#[test]
fn every_subcommand_has_examples_and_completions() {
    let folder = Folder::new();
    let (help, completions) = (folder.run("--help").success(), folder.run("completions bash").success());
    let listed = help.lines().skip_while(|line| *line != "Commands:").skip(1);
    let names: Vec<_> =
        listed.map_while(|line| line.split_whitespace().next()).filter(|&name| name != "help").collect();
    assert!(names.contains(&"run"));
    for name in names {
        assert!(folder.run(&format!("{name} --help")).success().contains("Examples:"), "{name}");
        assert!(completions.contains(name), "{name}");
    }
}

#[test]
fn no_color_wins() {
    let is_colored = |variables: &[&str]| {
        let output = Folder::new().command("info absent").envs(variables.iter().map(|name| (name, "1"))).output();
        output.unwrap().stderr.contains(&0x1b)
    };
    assert_eq!([&[][..], &["CLICOLOR_FORCE"], &["CLICOLOR_FORCE", "NO_COLOR"]].map(is_colored), [false, true, false]);
}

#[test]
fn a_closed_pipe_is_quiet() {
    let folder = Folder::new();
    let mut command = folder.command("run k.pisa -k add -a in:u32:zeros=32 -a out:u32:100000 -a u32:1");
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::piped()).spawn().unwrap();
    drop(child.stdout.take());
    Outcome::from(child.wait_with_output().unwrap()).success();
}

#[cfg(unix)]
#[test]
fn outputs_go_through_links_and_devices_and_keep_their_mode() {
    use std::fs;
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = Folder::new();
    let save = |file| folder.run(&format!("run k.pisa -k add --block 1 -a in:u32:0 -a out:{file}:u32:1 -a u32:7"));
    folder.write("real.bin", "old");
    fs::set_permissions(folder.path("real.bin"), fs::Permissions::from_mode(0o640)).unwrap();
    symlink("real.bin", folder.path("link.bin")).unwrap();
    save("link.bin").success();
    assert_eq!(folder.read("real.bin"), [7, 0, 0, 0]);
    assert_eq!(fs::metadata(folder.path("real.bin")).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(save("/dev/null").success(), "");
    assert!(save("/dev/stdout").success().ends_with("\n\x07\0\0\0"));
}

#[cfg(target_os = "linux")]
#[test]
fn ctrl_c_says_where_the_kernel_was() {
    use std::{fs, process::Command, thread, time::Duration};

    let folder = Folder::new();
    let mut command = folder.command("run k.pisa -k endless -a out:a.npy:u8:1 --timeout 60");
    let mut child = command.stderr(Stdio::piped()).spawn().unwrap();
    // The handler is in place once the kernel's thread exists.
    let tasks = format!("/proc/{}/task", child.id());
    while fs::read_dir(&tasks).unwrap().count() < 2 && child.try_wait().unwrap().is_none() {
        thread::sleep(Duration::from_millis(5));
    }
    Command::new("sh").args(["-c", &format!("kill -INT {}", child.id())]).status().unwrap();
    let outcome = Outcome::from(child.wait_with_output().unwrap());
    assert!(outcome.stderr.contains("was interrupted") && outcome.stderr.contains("k.pisa:23"), "{outcome:#?}");
    assert_eq!((outcome.status, folder.names()), (Some(130), vec!["k.pisa".to_owned()]));
}
