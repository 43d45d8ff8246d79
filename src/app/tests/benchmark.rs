//! Prints how responsive the window is. It is no test of speed: run it in a release build and read the figures.
//!
//! `FELUCCA_BENCH_LOG=big.log cargo test --release --lib responsiveness -- --ignored --nocapture`, and the
//! same with `board_speed`. That one uses the cache as the window does, so give it an empty `XDG_CACHE_HOME`.

use std::fmt::Write;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use egui::{Event, Key, Modifiers, MouseWheelUnit, TouchPhase, Vec2, pos2, vec2};

use super::driver::{Driver, Folder};
use crate::app::board::unplaced;
use crate::app::runner::MOST_ROWS;
use crate::notebook::Tile;
use crate::render::board::TileBody;

const FRAMES: usize = 200;

#[test]
#[ignore = "a benchmark"]
fn responsiveness() {
    many_cells();
    many_rows();
    match std::env::var_os("FELUCCA_BENCH_LOG") {
        Some(log) => long_run(std::path::absolute(log).unwrap()),
        None => println!("set FELUCCA_BENCH_LOG to a large log to time a partial chart and a cancel"),
    }
}

fn milliseconds(since: Instant) -> f64 {
    since.elapsed().as_secs_f64() * 1000.0
}

/// Times layout, the tree for screen readers and tessellation, while the wheel turns.
fn time_frames(name: &str, window: &mut Driver, wheel: Vec2) {
    let mut times: Vec<f64> = (0..FRAMES)
        .map(|frame| {
            let delta = if frame < FRAMES / 2 { wheel } else { -wheel };
            let unit = MouseWheelUnit::Point;
            let phase = TouchPhase::Move;
            let modifiers = Modifiers::NONE;
            window.harness.event(Event::MouseWheel { unit, delta, phase, modifiers });
            let started = Instant::now();
            window.harness.step();
            window.harness.ctx.tessellate(window.harness.output().shapes.clone(), 1.0);
            milliseconds(started)
        })
        .collect();
    times.sort_by(f64::total_cmp);
    let [median, high, worst] = [FRAMES / 2, FRAMES * 95 / 100, FRAMES - 1].map(|rank| times[rank]);
    println!("{name}: median {median:.1} ms a frame, 95th percentile {high:.1} ms, worst {worst:.1} ms");
}

fn many_cells() {
    let folder = Folder::new();
    let mut cells = String::new();
    for number in 1..200 {
        let from = if number % 20 == 1 { "events".into() } else { format!("c{}", number - 1) };
        writeln!(cells, "[[cell]]\nid = 'c{number}'\nop = 'filter'\nfrom = '{from}'\nwhere = 'amount != {number}'")
            .unwrap();
    }
    let mut window = Driver::open(&folder, &[folder.notebook(&cells)]);
    window.harness.hover_at(pos2(700.0, 200.0));
    time_frames("200 cells on the canvas", &mut window, vec2(-20.0, -4.0));
    window.press(Modifiers::COMMAND | Modifiers::SHIFT, Key::L);
    time_frames("200 cells on the canvas, all in view", &mut window, vec2(-1.0, 0.0));
    window.press(Modifiers::COMMAND, Key::Num2);
    time_frames("200 cells in the notebook", &mut window, vec2(0.0, -120.0));
}

fn many_rows() {
    let folder = Folder::new();
    let mut text = String::from("time,user,event,path,amount\n");
    for row in 0..MOST_ROWS {
        writeln!(text, "{},u{},visit,/page/{},{}", 1_767_600_000 + row, row % 9973, row % 311, row % 97).unwrap();
    }
    let mut window = Driver::open(&folder, &[folder.write("rows.csv", &text)]);
    window.click(&["Fetch up to a million rows"]);
    assert_eq!(window.session().runner.rows("rows").unwrap().table.rows(), MOST_ROWS);
    window.harness.hover_at(pos2(700.0, 850.0));
    time_frames("a table of a million rows", &mut window, vec2(0.0, -200_000.0));
}

fn long_run(log: PathBuf) {
    let folder = Folder::new();
    let read = format!("[[cell]]\nid = 'log'\nop = 'read'\npath = {}", toml::Value::from(log.to_str().unwrap()));
    let dau = "[[cell]]\nid = 'dau'\nop = 'segment'\nfrom = 'log'\nunique = true";
    let notebook = folder.write("big.felucca", &format!("felucca = 1\n{read}\n{dau}"));
    let mut window = Driver::open(&folder, &[]);
    let opened = Instant::now();
    window.harness.input_mut().dropped_files.push(super::driver::dropped(notebook));
    window.wait_until("a chart", |it| {
        it.harness.state().workbench.is_some() && it.session().runner.rows("dau").is_some()
    });
    window.harness.step();
    let is_partial = window.session().runner.rows("dau").unwrap().report.is_none();
    println!(
        "first {} chart: {:.0} ms after opening",
        if is_partial { "partial" } else { "whole" },
        milliseconds(opened)
    );
    let stopped = Instant::now();
    window.harness.key_press_modifiers(Modifiers::COMMAND, Key::Period);
    window.wait_until("the run's end", |window| window.session().runner.running().is_none());
    println!("cancel: the run's threads ended {:.0} ms after Stop", milliseconds(stopped));
}

#[test]
#[ignore = "a benchmark"]
fn board_speed() {
    let log = std::env::var_os("FELUCCA_BENCH_LOG").expect("FELUCCA_BENCH_LOG names a large log");
    let folder = Folder::new();
    let mut window = Driver::open(&folder, &[]);
    window.harness.set_size(vec2(1920.0, 1080.0));
    window.harness.state_mut().preferences.opens_overview = true;
    window.harness.state_mut().engine.options.cache = true;
    window.harness.run_steps(2);
    window.harness.input_mut().dropped_files.push(super::driver::dropped(std::path::absolute(log).unwrap()));
    time_board("opening", &mut window);

    let runner = &window.session().runner;
    let first_value = |tile: &Tile| match &runner.board.get(&unplaced(tile))?.outcome.as_ref().ok()?.content.body {
        TileBody::List(list) => list.rows.iter().find(|row| row.condition.is_some()).map(|row| row.label.clone()),
        _ => None,
    };
    let value = window.session().document.board().iter().find_map(first_value).expect("the board has a list");
    let at = window.find(&value);
    window.click_at(at);
    time_board(&format!("a click on {value}"), &mut window);
    window.harness.key_press_modifiers(Modifiers::COMMAND, Key::Z);
    time_board("undoing it", &mut window);
    window.harness.hover_at(pos2(40.0, 500.0));
    time_frames("scrolling the board", &mut window, vec2(0.0, -20.0));
    let status = std::fs::read_to_string("/proc/self/status").unwrap_or_default();
    let peak = status.lines().find_map(|line| line.strip_prefix("VmHWM:"));
    println!("peak memory: {}", peak.map_or("only known on Linux", str::trim));
}

/// Steps at 60 frames a second until a new run of the board has ended.
fn time_board(name: &str, window: &mut Driver) {
    let runs = |window: &Driver| window.harness.state().workbench.as_ref().map(|it| it.session.runner.history.len());
    let runs_before = runs(window).unwrap_or(0);
    let started = Instant::now();
    let mut has_begun = false;
    let mut first_tiles = None;
    let mut worst = 0.0_f64;
    while runs(window).unwrap_or(0) == runs_before {
        let frame = Instant::now();
        window.harness.step();
        window.harness.ctx.tessellate(window.harness.output().shapes.clone(), 1.0);
        worst = worst.max(milliseconds(frame));
        if let Some(session) = window.harness.state().workbench.as_ref().map(|workbench| &workbench.session) {
            let board = &session.runner.board;
            let is_new = |tile: &Tile| board.get(&unplaced(tile)).is_some_and(|result| !board.is_stale(result));
            assert!(!session.document.board().is_empty(), "the log has no overview");
            has_begun |= session.runner.is_running_board();
            if has_begun && session.document.board().iter().any(is_new) {
                first_tiles.get_or_insert(milliseconds(started));
            }
        }
        std::thread::sleep(Duration::from_millis(16).saturating_sub(frame.elapsed()));
    }
    let settled = milliseconds(started);
    let first = first_tiles.unwrap_or(settled);
    println!("{name}: first tiles after {first:.0} ms, settled after {settled:.0} ms, worst frame {worst:.1} ms");
}
