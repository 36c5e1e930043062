//! The commands that move through the launch, and that say where to stop.

use lanesmith_ir::{Description, Flow, Location, Target};

use super::Stop;
use super::command::{Reply, Words, index};
use super::condition::{Condition, parse_group};
use super::goal::{Cause, Depth, Goal, Moment, WaveId};
use super::points::{Trigger, Watched};
use super::stop::Exit;
use crate::see::listing::row_of;
use crate::see::{CodePlace, Key, place};

impl Stop<'_> {
    /// Why nothing comes after this moment.
    fn dead_end(&self) -> Option<&'static str> {
        let finished = self.progress.is_finished().then_some("has finished");
        self.is_fault().then_some("cannot go past its fault").or(finished)
    }

    fn forward(&mut self, goal: Goal) -> Reply {
        if let Some(why) = self.dead_end() {
            return Err(format!("the kernel {why}; go back with `reverse-step` or `start`"));
        }
        self.go(Exit::Forward, goal);
        Ok(String::new())
    }

    fn again(&mut self, goal: Goal) -> Reply {
        self.go(Exit::Restart, goal);
        Ok(String::new())
    }

    pub(super) fn step(&mut self, words: Words) -> Reply {
        self.forward(Goal::Step(self.now.wave, self.now.count.saturating_add(words.count()?)))
    }

    pub(super) fn next(&mut self, _: Words) -> Reply {
        let line = self.description().place.as_ref().map(place::outermost).map(|it| (it.file.clone(), it.line));
        self.forward(Goal::Next { wave: self.now.wave, depth: self.history().depth(self.wave), line })
    }

    pub(super) fn finish(&mut self, _: Words) -> Reply {
        match self.history().depth(self.wave) {
            depth if depth <= Depth::default() => Err("the wave is not in a call".to_owned()),
            depth => self.forward(Goal::Finish { wave: self.now.wave, depth }),
        }
    }

    pub(super) fn until(&mut self, words: Words) -> Reply {
        self.forward(Goal::Until(self.now.wave, self.resolve(words.rest)?.0))
    }

    pub(super) fn resume(&mut self, words: Words) -> Reply {
        self.forward(Goal::Continue { passing: words.count()? - 1 })
    }

    pub(super) fn step_back(&mut self, words: Words) -> Reply {
        let done = self.now.count + u64::from(self.now.is_after);
        if done == 0 {
            return Err("this is the wave's first instruction".to_owned());
        }
        let to = Moment { count: done.saturating_sub(words.count()?), is_after: false, ..self.now };
        self.again(Goal::Replay(to, Cause::default()))
    }

    pub(super) fn resume_back(&mut self, _: Words) -> Reply {
        self.again(Goal::Search { end: self.now, last: None })
    }

    pub(super) fn run(&mut self, _: Words) -> Reply {
        self.again(Goal::Continue { passing: 0 })
    }

    pub(super) fn start(&mut self, _: Words) -> Reply {
        self.again(Goal::Any(Cause::default()))
    }

    /// There is one timeline, so another wave is seen at a moment when it runs.
    pub(super) fn choose_wave(&mut self, words: Words) -> Reply {
        let wave = WaveId { index: index(words.rest, "wave", self.wave_index().1)?, ..self.now.wave };
        let history = &self.progress.waves[wave.index as usize];
        match history.begun.checked_sub(1) {
            _ if wave == self.now.wave => Ok(self.position()),
            Some(count) if history.has_exited || self.dead_end().is_some() => {
                let cause = Cause::remark(format!("went back to the last instruction of wave {}", wave.index));
                self.again(Goal::Replay(Moment { wave, count, is_after: true }, cause))
            }
            _ => self.forward(Goal::Wave(wave)),
        }
    }

    pub(super) fn choose_group(&mut self, words: Words) -> Reply {
        let (group, grid @ [x, y, z]) = (parse_group(words.rest)?, self.progress.grid);
        if group.iter().zip(grid).any(|(&id, count)| id >= count) {
            return Err(format!("there is no work-group `{}` in a grid of {x},{y},{z}", words.rest));
        }
        let goal = Goal::Wave(WaveId { group, index: 0 });
        if group.iter().rev().gt(self.now.wave.group.iter().rev()) { self.forward(goal) } else { self.again(goal) }
    }

    /// The place that `text` means, and an instruction there if one is known. A line with no code means the next.
    fn resolve(&self, text: &str) -> Result<(CodePlace, Option<Location>), String> {
        let here = self.description();
        let place = match (text, row_of(here)) {
            ("", (file, Key::Line(line), _)) => CodePlace::Lines(file.map(str::to_owned), line..=line),
            ("", (_, Key::Address(address), _)) => CodePlace::Addresses(address..=address),
            _ => text.parse()?,
        };
        let known = || self.session.code.iter();
        let CodePlace::Lines(file, lines) = &place else {
            let found = known().find(|(_, description)| place.covers(description)).map(|&(at, _)| at);
            return self.accept(place, found, "there is no instruction at");
        };
        let file = file.clone().or_else(|| Some(place::outermost(here.place.as_ref()?).file.clone()));
        let file = file.ok_or("this code has no source lines; give an address such as 0x40")?;
        let first_line = |description: &'_ Description| {
            let own = description.place.as_ref()?;
            let places = [own].into_iter().chain(own.chain.iter().map(|link| &link.place));
            let later =
                places.filter(|it| it.line >= *lines.start() && std::path::Path::new(&it.file).ends_with(&file));
            later.map(|it| (it.line, it.file.clone())).min()
        };
        match known().filter_map(|(at, description)| Some((first_line(description)?, *at))).min() {
            Some(((line, file), at)) if lines.contains(&line) || !self.has_unknown_code() => {
                Ok((CodePlace::Lines(Some(file), line..=line.max(*lines.end())), Some(at)))
            }
            _ => self.accept(CodePlace::Lines(Some(file), lines.clone()), None, "there is no code at or after"),
        }
    }

    fn accept(
        &self,
        place: CodePlace,
        at: Option<Location>,
        lack: &str,
    ) -> Result<(CodePlace, Option<Location>), String> {
        if at.is_some() || self.has_unknown_code() { Ok((place, at)) } else { Err(format!("{lack} {place}")) }
    }

    /// Code that only a computed jump leads to is not lifted until a wave gets there.
    fn has_unknown_code(&self) -> bool {
        self.wave.known_code().any(|(_, it)| matches!(it.flow, Flow::Jump(Target::Computed { .. }, _)))
    }

    pub(super) fn add_breakpoint(&mut self, words: Words) -> Reply {
        let padded = format!(" {} ", words.rest);
        let (place, test) = padded.split_once(" if ").map_or((words.rest, None), |(it, test)| (it, Some(test.trim())));
        let (place, at) = self.resolve(place.trim())?;
        let register = |name: &str| self.register_at(name, at.unwrap_or(self.wave.location()));
        let condition = test.map(|test| Condition::parse(test, register)).transpose()?.unwrap_or_default();
        let test = test.map(|test| format!(" if {test}")).unwrap_or_default();
        let caveat = if at.is_none() { " (no code is known there yet)" } else { "" };
        Ok(self.session.points.add(format!("at {place}{test}"), Trigger::Code(place, condition)) + caveat)
    }

    pub(super) fn add_watchpoint(&mut self, words: Words) -> Reply {
        let (owner, shown) = (self.now.wave, words.suffix.unwrap_or("auto").parse()?);
        let (name, watched) = if self.names_memory(words.rest) {
            let cursor = self.locate(words.rest, shown)?;
            let (spot, bytes, format) = (cursor.spot, cursor.bytes, cursor.format());
            (self.progress.regions.label(spot), Watched::Memory { owner, spot, bytes, format })
        } else {
            let register = self.register(words.rest)?;
            shown.check(&register)?;
            (register.name.clone(), Watched::Register(owner, register, shown))
        };
        Ok(self.session.points.add(format!("on {name}"), Trigger::Change(watched, Vec::new())))
    }

    pub(super) fn delete(&mut self, words: Words) -> Reply {
        let points = &mut self.session.points.all;
        let find = |word: &str| {
            let number = word.parse().ok().filter(|&number| points.iter().any(|point| point.number == number));
            number.ok_or_else(|| format!("there is no breakpoint or watchpoint `{word}`"))
        };
        let numbers: Vec<u32> = words.rest.split_whitespace().map(find).collect::<Result<_, _>>()?;
        points.retain(|point| !numbers.is_empty() && !numbers.contains(&point.number));
        Ok(String::new())
    }
}
