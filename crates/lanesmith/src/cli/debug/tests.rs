//! Presses keys, and reads the screen.

use lanesmith_observe::see::Listing;
use lanesmith_observe::see::debug::{Console, Stop};
use ratatui::Terminal;
use ratatui::backend::TestBackend;
use ratatui::crossterm::event::KeyCode;

use super::keys::View;
use super::{Bound, draw, session};
use crate::{Launch, Loader};

const SOURCE: &str = ".target sm_90
.kernel k
.shared 128
    S2R R0, SR_TID.X ;
    ISETP.GT.AND P0, PT, R0, 0x2, PT ;
    @P0 EXIT ;  // \x1b[2J
    I2F R1, R0 ;
    STS [R0.X4], R1 ;
    I2F.F64 R2, R0 ;
    EXIT ;";

struct Typist<'a> {
    keys: std::str::Chars<'a>,
    view: View,
    terminal: Terminal<TestBackend>,
}

impl Console for Typist<'_> {
    fn attend(&mut self, stop: &mut Stop) {
        self.view.arrive(stop);
        while !stop.is_over() {
            self.terminal.draw(|frame| draw::screen(frame, &mut self.view, stop)).unwrap();
            let key = match self.keys.next() {
                None => return,
                Some('\n') => KeyCode::Enter,
                Some('\t') => KeyCode::Tab,
                Some(character) => KeyCode::Char(character),
            };
            self.view.press(key.into(), stop);
        }
    }

    fn interrupts(&mut self) -> bool {
        false
    }
}

/// The screen after the keys, with runs of spaces folded.
fn screen(keys: &str, (width, height): (u16, u16)) -> String {
    let kernel = Loader::new().bytes("k.sass", SOURCE).load().unwrap().only_kernel().unwrap();
    let (launch, mut listing) = (Launch::new([1; 3], [5, 1, 1]), Listing::default());
    listing.add("k.sass", SOURCE.into());
    let mut bound = Bound::new(&kernel, &launch, &[], &[]).unwrap();
    let terminal = Terminal::new(TestBackend::new(width, height)).unwrap();
    let mut typist = Typist { keys: keys.chars(), view: View::new("k"), terminal };
    session(&kernel, launch, listing, &mut bound, &mut typist).unwrap();
    let rows = typist.terminal.backend().buffer().content.chunks(width.into());
    let rows = rows.map(|cells| cells.iter().map(|cell| cell.symbol()).collect::<String>());
    rows.map(|row| row.split_whitespace().collect::<Vec<_>>().join(" ") + "\n").collect()
}

#[track_caller]
fn assert_shows(keys: &str, parts: &[&str]) {
    let screen = screen(keys, (80, 40));
    parts.iter().for_each(|part| assert!(screen.contains(part), "`{part}` is not in:\n{screen}"));
}

#[test]
fn changes_are_marked_in_both_directions() {
    assert_shows("ssss", &["8▶ STS", "mask ■■■××××× ", "R1 f32 0.0 1.0* 2.0* 0.0", "R0 0x00000000 0x00000001 "]);
    assert_shows("ssssS", &["7▶ I2F", "R1 0x00000000 0x00000000* 0x00000000* 0x00000000 "]);
    assert_shows(":x/f32 shared\nsssss", &["shared+0 0.0 1.0* 2.0* 0.0"]);
}

#[test]
fn keys_set_breakpoints_and_choose_types() {
    assert_shows("jjjjbct", &["● 8▶", "breakpoint 1 at k.sass:8", "R1 0x00000000 0x3f800000*"]);
    assert_shows("jjjjbbc", &["delete 1", "the kernel has finished", "R2.64 f64 0.0 1.0* 2.0*"]);
    assert_shows("s\n\nll:print R0 lane 4\n", &["lane 2, work-item (2,0,0), step 3", "R0 = 0x00000004"]);
}

#[test]
fn source_text_cannot_command_the_terminal() {
    assert_shows("", &["EXIT ; // \u{fffd}[2J"]);
}

#[test]
fn every_size_can_be_drawn() {
    for size in [(1, 1), (2, 5), (12, 9), (116, 1), (116, 7), (250, 70)] {
        assert_eq!(screen("ss\tjjjk\tjjkm\tkkk?x:help\nlllc:é", size).lines().count(), usize::from(size.1));
    }
}
