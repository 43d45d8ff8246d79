//! Prints how responsive the window is. It is no test of speed: run it in a release build and read the figures.
//!
//! `FELUCCA_BENCH_LOG=big.log cargo test --release --lib responsiveness -- --ignored --nocapture`

use std::fmt::Write;
use std::path::PathBuf;
use std::time::Instant;

use egui::{Event, Key, Modifiers, MouseWheelUnit, TouchPhase, Vec2, pos2, vec2};

use super::driver::{Driver, Folder};
use crate::app::runner::MOST_ROWS;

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
