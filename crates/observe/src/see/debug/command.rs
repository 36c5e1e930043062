//! The commands, which are gdb's wherever it has one.

use super::Stop;
use super::stop::Exit;

/// What a command prints, or why it did nothing.
pub type Reply = Result<String, String>;

/// What follows a command's name.
#[derive(Clone, Copy)]
pub struct Words<'a> {
    /// After a slash, as in `print/f32`.
    pub suffix: Option<&'a str>,
    pub rest: &'a str,
}

struct Command {
    /// The first is its own, and the others are short for it.
    names: &'static [&'static str],
    usage: &'static str,
    about: &'static str,
    run: fn(&mut Stop, Words) -> Reply,
}

macro_rules! commands {
    ($([$($name:literal)*] $usage:literal $about:literal => $method:ident,)*) => {
        &[$(Command { names: &[$($name),*], usage: $usage, about: $about, run: |stop, words| stop.$method(words) }),*]
    };
}

const COMMANDS: &[Command] = commands! {
    ["step" "s" "stepi" "si"] " [N]" "Run this wave's next instruction, or its next N" => step,
    ["next" "n" "nexti" "ni"] "" "Run this wave to another line, over calls and macros" => next,
    ["finish" "fin"] "" "Run this wave until it returns" => finish,
    ["until" "u" "advance"] " PLACE" "Run this wave to LINE, FILE:LINE or 0xADDRESS" => until,
    ["continue" "c"] " [N]" "Run to the next stop, or to the Nth breakpoint" => resume,
    ["reverse-step" "rs" "back" "reverse-stepi" "rsi"] " [N]" "Undo this wave's last instruction, or its last N" => step_back,
    ["reverse-continue" "rc"] "" "Go back to the last breakpoint, watchpoint or finding" => resume_back,
    ["run" "r"] "" "Start again, and continue" => run,
    ["start" "restart"] "" "Go back to the first instruction" => start,
    ["break" "b"] " [PLACE] [if TEST]" "Stop there; a TEST is like `wave == 1 && v2 > 1.5`" => add_breakpoint,
    ["watch"] "[/TYPE] WHAT" "Stop when a register of this wave, or memory, changes" => add_watchpoint,
    ["delete" "d"] " [N...]" "Remove these breakpoints and watchpoints, or all" => delete,
    ["print" "p"] "[/TYPE] WHAT [lane A[-B]]" "Show a register, or an element such as `out[3]`" => print,
    ["x"] "[/NTYPE] MEMORY" "Show N elements, as in `x/8f32 shared+64`" => examine,
    ["info" "i"] " TOPIC" "Show registers, waves, breakpoints, findings or memory" => info,
    ["list" "l"] "" "Show the source around the instruction" => list,
    ["where" "bt" "backtrace"] "" "Show the instruction, and the macro calls that led to it" => backtrace,
    ["lane"] " N" "Make this the current lane" => choose_lane,
    ["wave"] " N" "Go to this wave's next instruction, or else its last" => choose_wave,
    ["group"] " X[,Y[,Z]]" "Go to the start of this work-group" => choose_group,
    ["type"] " TYPE" "Show registers as `f16`, `i32` and so on, `hex` or `auto`" => choose_type,
    ["echo"] " TEXT" "Print the text" => echo,
    ["help" "h"] "" "List the commands" => help,
    ["quit" "q"] "" "Leave; outputs are saved if the kernel has finished" => quit,
};

/// A line for each command.
pub fn help() -> String {
    let line = |Command { names, usage, about, .. }: &Command| {
        let short = names.get(1).filter(|short| short.len() < names[0].len()).copied().unwrap_or_default();
        format!("{short:3} {:31} {about}", format!("{}{usage}", names[0]))
    };
    COMMANDS.iter().map(line).collect::<Vec<_>>().join("\n")
}

impl Stop<'_> {
    /// Carries out one line, and gives what it prints. A blank line and a `#` comment do nothing.
    ///
    /// # Errors
    /// Why the command did nothing.
    pub fn execute(&mut self, line: &str) -> Reply {
        let line = line.trim();
        if line.is_empty() || line.starts_with('#') {
            return Ok(String::new());
        }
        let (name, rest) = line.split_at(line.find([' ', '\t', '/']).unwrap_or(line.len()));
        let Some(command) = COMMANDS.iter().find(|command| command.names.contains(&name)) else {
            let advice = lanesmith_diag::did_you_mean(name, COMMANDS.iter().map(|command| command.names[0]));
            return Err(format!("there is no command `{name}`; {}", advice.as_deref().unwrap_or("try `help`")));
        };
        let words = match rest.trim_start().strip_prefix('/').filter(|_| command.usage.starts_with("[/")) {
            Some(rest) => {
                let (suffix, rest) = rest.split_once(char::is_whitespace).unwrap_or((rest, ""));
                Words { suffix: Some(suffix), rest: rest.trim() }
            }
            None => Words { suffix: None, rest: rest.trim() },
        };
        let needs_words = command.usage.split(' ').nth(1).is_some_and(|word| !word.starts_with('['));
        if if words.rest.is_empty() { needs_words && name != "echo" } else { command.usage.is_empty() } {
            return Err(format!("the form is `{}{}`", command.names[0], command.usage));
        }
        (command.run)(self, words)
    }

    fn echo(&self, words: Words) -> Reply {
        Ok(words.rest.to_owned())
    }

    fn help(&self, _: Words) -> Reply {
        Ok(help())
    }

    fn quit(&mut self, _: Words) -> Reply {
        self.exit = Some(Exit::Quit);
        Ok(String::new())
    }
}

impl Words<'_> {
    /// How many times to do something.
    pub fn count(self) -> Result<u64, String> {
        let count = if self.rest.is_empty() { Some(1) } else { self.rest.parse().ok().filter(|&count| count > 0) };
        count.ok_or_else(|| format!("`{}` is not a count from 1 up", self.rest))
    }
}

/// The number of one of `count` things that are called `what`.
pub fn index(text: &str, what: &str, count: u32) -> Result<u32, String> {
    let index = text.trim().parse().ok().filter(|&index| index < count);
    index.ok_or_else(|| format!("there is no {what} `{text}`: they go from 0 to {}", count - 1))
}
