//! Draws the debugger's screen. Nothing is told by colour alone.

use lanesmith_observe::see::debug::{Cells, Stop};
use ratatui::Frame;
use ratatui::buffer::Buffer;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Style, Stylize};
use ratatui::text::{Line, Span};
use ratatui::widgets::{Block, Borders, Clear, Padding, Paragraph};

use super::keys::{KEYS, Pane, View};
use super::script::PROMPT;

/// From this width on, the panes stand in two columns.
const WIDE: u16 = 116;
/// How many rows of source stay in view on each side of the selected one.
const MARGIN: usize = 3;
/// A C++ name could fill the title.
const NAME_WIDTH: usize = 24;
const HINTS: [(&str, &str); 9] = [
    ("s", "step"),
    ("S", "back"),
    ("c", "continue"),
    ("b", "break"),
    ("←→", "lane"),
    ("t", "type"),
    (":", "command"),
    ("?", "keys"),
    ("q", "quit"),
];

pub fn screen(frame: &mut Frame, view: &mut View, stop: &Stop) {
    let [head, body, foot] = Layout::vertical([Length(3), Fill(1), Length(1)]).areas(frame.area());
    let [source_area, registers_area, memory_area, log_area] = panes(body, view);
    frame.render_widget(Paragraph::new(vec![title(view, stop), instruction(stop), mask(stop, head.width)]), head);
    source(frame, source_area, view, stop);
    registers(frame, registers_area, view, stop);
    memory(frame, memory_area, view, stop);
    let inner = pane(frame, log_area, "Output".to_owned(), view.focus == Pane::Log);
    frame.render_widget(Paragraph::new(view.log.rows(inner.width.into(), inner.height.into())), inner);
    footer(frame, foot, view);
    if view.shows_keys {
        keys(frame, body);
    }
}

/// The screen as it was left, with a word on how to get it back.
pub fn running(frame: &mut Frame, left: &Buffer) {
    let [_, foot] = Layout::vertical([Fill(1), Length(1)]).areas(frame.area());
    if left.area == frame.area() {
        frame.buffer_mut().clone_from(left);
    }
    frame.render_widget(Clear, foot);
    frame.render_widget(" running; Esc or Ctrl-C interrupts ".reversed(), foot);
}

/// The output grows to fit what the last command said.
fn panes(body: Rect, view: &View) -> [Rect; 4] {
    let frame_rows = if body.width >= WIDE { 2 } else { 1 };
    let wanted = u16::try_from(view.log.fresh_rows(body.width.saturating_sub(2).into())).unwrap_or(u16::MAX);
    let least = (body.height / 8).max(2);
    let log_rows = wanted.min(body.height / 2).max(least) + frame_rows;
    let [state, log] = Layout::vertical([Fill(1), Length(log_rows)]).areas(body);
    let memory_rows = Length((state.height / 7).max(1) + frame_rows);
    if body.width < WIDE {
        let [source, registers, memory] = Layout::vertical([Fill(1), Fill(1), memory_rows]).areas(state);
        return [source, registers, memory, log];
    }
    let [source, right] = Layout::horizontal([Fill(1), Fill(1)]).areas(state);
    let [registers, memory] = Layout::vertical([Fill(1), memory_rows]).areas(right);
    [source, registers, memory, log]
}

/// Draws a pane's frame, and gives the room inside it. A narrow screen has no rows to spare for more than a rule.
fn pane(frame: &mut Frame, area: Rect, title: String, has_focus: bool) -> Rect {
    let style = if has_focus { Style::new().cyan().bold() } else { Style::new().dim() };
    let borders = if frame.area().width >= WIDE { Borders::ALL } else { Borders::TOP };
    let block = Block::new().borders(borders).border_style(style).title(format!(" {title} ").not_dim());
    frame.render_widget(&block, area);
    block.inner(area)
}

fn title(view: &View, stop: &Stop) -> Line<'static> {
    Line::from(vec![
        format!(" {:.NAME_WIDTH$} ", view.kernel).reversed().bold(),
        format!(" {}", stop.whereabouts()).into(),
    ])
}

fn instruction(stop: &Stop) -> Line<'static> {
    let word = match (stop.is_fault(), stop.is_after()) {
        (true, _) => "fault".red(),
        (_, true) => " ran ".yellow(),
        _ => " next".dim(),
    };
    Line::from(vec![word, " ".into(), stop.instruction().bold()])
}

fn is_set(mask: u64, lane: usize) -> bool {
    mask >> lane & 1 == 1
}

/// A mark for each lane, from lane 0 on the left.
fn mask(stop: &Stop, width: u16) -> Line<'static> {
    let mut line = Line::from(" mask".dim());
    for lane in 0..stop.lanes() as usize {
        let mark = match (is_set(stop.mask(), lane), is_set(stop.live(), lane)) {
            (true, _) => "■".green(),
            (_, true) => "·".into(),
            _ => "×".dim(),
        };
        line.extend(lane.is_multiple_of(8).then_some(" ".into()));
        line.push_span(if lane == stop.lane() as usize { mark.reversed() } else { mark });
    }
    let hex = format!("  0x{:0digits$x}", stop.mask(), digits = stop.lanes() as usize / 4);
    line.extend((line.width() + hex.len() <= width.into()).then_some(hex.into()));
    line
}

/// Moves a window of `size` as little as it takes to show `wanted`, with some margin.
fn follow(first: usize, wanted: usize, size: usize, count: usize, margin: usize) -> usize {
    let margin = margin.min(size.saturating_sub(1) / 2);
    let first = first.min(wanted.saturating_sub(margin)).max((wanted + margin + 1).saturating_sub(size));
    first.min(count.saturating_sub(size))
}

fn source(frame: &mut Frame, area: Rect, view: &mut View, stop: &Stop) {
    let Some(page) = &view.page else { return };
    let inner = pane(frame, area, page.file.as_deref().unwrap_or("Disassembly").to_owned(), view.focus == Pane::Source);
    view.selected = view.selected.min(page.rows.len() - 1);
    view.source_top = follow(view.source_top, view.selected, inner.height.into(), page.rows.len(), MARGIN);
    let digits = page.rows.last().map_or(0, |row| row.key.to_string().len());
    for (area, (index, row)) in inner.rows().zip(page.rows.iter().enumerate().skip(view.source_top)) {
        let (pointer, style) = match index == page.current {
            true => ("▶ ", Style::new().green().bold()),
            false if page.callers.contains(&row.key) => ("▷ ", Style::new().green()),
            false => ("  ", Style::new()),
        };
        let number = format!("{:>digits$}", row.key);
        let line = Line::from(vec![
            if stop.breakpoint_at(&page.place(row.key)).is_some() { "●".red() } else { " ".into() },
            if index == view.selected { number.reversed() } else { number.dim() },
            Span::styled(pointer, style),
            Span::styled(squeezed(&row.text, usize::from(inner.width).saturating_sub(digits + 3)), style),
        ]);
        frame.render_widget(line, area);
    }
}

/// A line that is too long loses the spaces that align its columns, of which NVIDIA's listings have many.
fn squeezed(line: &str, width: usize) -> String {
    if line.len() <= width {
        return line.to_owned();
    }
    let (indent, text) = line.split_at(line.len() - line.trim_start().len());
    let columns: Vec<_> = text.split("  ").map(str::trim).filter(|column| !column.is_empty()).collect();
    format!("{indent}{}", columns.join("  "))
}

/// A star marks a change.
fn value((text, has_changed): &(String, bool), width: usize) -> Span<'static> {
    if *has_changed { format!(" {text:>width$}*").yellow().bold() } else { format!(" {text:>width$} ").into() }
}

fn widest<'a>(texts: impl Iterator<Item = &'a String>) -> usize {
    texts.map(String::len).max().unwrap_or(0)
}

fn registers(frame: &mut Frame, area: Rect, view: &mut View, stop: &Stop) {
    let inner = pane(frame, area, format!("Registers as {}", stop.shown()), view.focus == Pane::Registers);
    let (all, height) = (stop.register_cells(), usize::from(inner.height).saturating_sub(1));
    let changed = || (0..all.len()).filter(|&index| all[index].values.iter().any(|value| value.1));
    let is_on_show = |index| (view.register_top..view.register_top + height).contains(&index);
    if std::mem::take(&mut view.seeks_change) && !changed().any(is_on_show) {
        view.register_top =
            changed().next().map_or(view.register_top, |it| follow(view.register_top, it, height, all.len(), 1));
    }
    view.register_top = view.register_top.min(all.len().saturating_sub(height));
    let shown = || all.iter().skip(view.register_top).take(height);
    let (names, types) = (widest(shown().map(|it| &it.name)), widest(shown().map(|it| &it.type_name)));
    let by_lane = shown().filter(|cells| cells.values.len() > 1).flat_map(|cells| &cells.values);
    let width = widest(by_lane.map(|value| &value.0)).max(2);
    let columns = (usize::from(inner.width).saturating_sub(names + types + 1) / (width + 2)).max(1);
    let (current, count) = (stop.lane() as usize, stop.lanes() as usize);
    view.first_lane = follow(view.first_lane, current, columns, count, 1);
    let lanes = view.first_lane..count.min(view.first_lane + columns);
    let faded = |lane, span: Span<'static>| if is_set(stop.mask(), lane) { span } else { span.dim() };
    let mut heading = Line::from(format!("{:1$}", "lane", names + types + 1).dim());
    heading.extend(lanes.clone().map(|lane| {
        let number = faded(lane, format!(" {lane:>width$} ").into());
        if lane == current { number.reversed() } else { number }
    }));
    let row = |Cells { name, type_name, values }: &Cells| {
        let mut line = Line::from(vec![format!("{name:names$} ").cyan(), format!("{type_name:types$}").dim()]);
        match &values[..] {
            [uniform] => line.push_span(value(uniform, width)),
            _ => line.extend(lanes.clone().map(|lane| faded(lane, value(&values[lane], width)))),
        }
        line
    };
    frame.render_widget(Paragraph::new([heading].into_iter().chain(shown().map(row)).collect::<Vec<_>>()), inner);
}

fn memory(frame: &mut Frame, area: Rect, view: &mut View, stop: &Stop) {
    let title = stop.cursor().map_or("Memory".to_owned(), |cursor| format!("Memory as {}", cursor.type_name()));
    let inner = pane(frame, area, title, view.focus == Pane::Memory);
    let Some(cursor) = stop.cursor() else { return };
    let rows = |columns: usize| -> Vec<Cells> {
        let row = |row: u16| stop.memory_cells(cursor.advanced(i64::from(row) * columns as i64), columns);
        (0..inner.height).map(row).take_while(|cells| !cells.values.is_empty()).collect()
    };
    let measure = |rows: &[Cells]| {
        (widest(rows.iter().map(|it| &it.name)), widest(rows.iter().flat_map(|it| &it.values).map(|it| &it.0)))
    };
    let fits = |&columns: &usize| {
        let (names, width) = measure(&rows(columns));
        names + columns * (width + 2) <= inner.width.into()
    };
    view.memory_columns = [16, 8, 4, 2].into_iter().find(fits).unwrap_or(1);
    let rows = rows(view.memory_columns);
    let (names, width) = measure(&rows);
    let line = |Cells { name, values, .. }: &Cells| {
        [format!("{name:names$}").cyan()].into_iter().chain(values.iter().map(|it| value(it, width))).collect()
    };
    frame.render_widget(Paragraph::new(rows.iter().map(line).collect::<Vec<Line>>()), inner);
}

fn footer(frame: &mut Frame, area: Rect, view: &View) {
    let Some(typed) = &view.typed else {
        let hints = HINTS.iter().flat_map(|&(key, what)| [format!(" {key} ").bold(), format!("{what} ").dim()]);
        return frame.render_widget(hints.collect::<Line>(), area);
    };
    let line = Line::from(vec![PROMPT.bold(), typed.into()]);
    let width = u16::try_from(line.width()).unwrap_or(u16::MAX);
    let hidden = width.saturating_sub(area.width.saturating_sub(1));
    frame.render_widget(Paragraph::new(line).scroll((0, hidden)), area);
    frame.set_cursor_position((area.x + width - hidden, area.y));
}

fn keys(frame: &mut Frame, body: Rect) {
    let lines: Vec<Line> =
        KEYS.iter().map(|&(key, what)| vec![format!("{key:18}").bold(), what.into()].into()).collect();
    let width = lines.iter().map(Line::width).max().unwrap_or(0) as u16 + 4;
    let area = body.centered(Length(width), Length(lines.len() as u16 + 2));
    frame.render_widget(Clear, area);
    let block = Block::bordered().title(" Keys ").padding(Padding::horizontal(1));
    frame.render_widget(Paragraph::new(lines).block(block), area);
}
