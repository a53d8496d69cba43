//! The HTML reports, most of them in a real browser.

use farfield_streaming::{Aabb, Shape};
use farfield_world::build::{LevelDef, MapDef, VolumeDef};
use farfield_world::{ActorDef, ActorId};
use serde_json::Value;

use crate::chromium::Browser;
use crate::support::Desk;

const HOSTILE: &str = "</script><img src=x onerror=alert(1)><!--<script>{{data}}&amp;\"";

/// A level 100 m square, with a range of 150 m and an asset of its own name.
fn square(name: &str, [column, row]: [u32; 2]) -> LevelDef {
    let [x, z] = [column, row].map(|at| f64::from(at) * 100.0);
    let bounds = Aabb::new([x, 0.0, z], [x + 100.0, 9.0, z + 100.0]);
    let floor = ActorDef::new(ActorId::from_name(name), "floor").asset(name);
    LevelDef::new(name).bounds(bounds).range(150.0).actor(floor)
}

/// Squares `c0_0` to `c11_2`.
fn town() -> Desk {
    let cells = (0..36).map(|n| square(&format!("c{}_{}", n / 3, n % 3), [n / 3, n % 3]));
    let desk = Desk::new();
    desk.write_maps([MapDef::new("town").levels(cells)]);
    desk
}

const HIGH_STREET: &str = "fly world.pack --simulate --at 50,0,150 --at 1150,0,150";

fn view(desk: &Desk, command: &str) -> (Browser, Value) {
    let summary = desk.run(&format!("{command} --report out.html --json")).json();
    let mut browser = Browser::start();
    browser.open(&desk.path("out.html"));
    (browser, summary)
}

/// The X and Z that the page says are under a point of the screen.
fn place_under(browser: &mut Browser, at: [f64; 2]) -> [f64; 2] {
    browser.hover(at);
    let text = browser.text("#pointer");
    let (x, z) = text.split_once("X ").unwrap().1.split_once(", Z ").unwrap();
    [x, z].map(|number| number.parse().unwrap())
}

fn screen_of(browser: &mut Browser, place: [f64; 2]) -> [f64; 2] {
    let points = [0.25, 0.75].map(|across| browser.point("#map", across).map(f64::round));
    let [left, right] = points.map(|at| place_under(browser, at));
    let scale = (points[1][0] - points[0][0]) / (right[0] - left[0]);
    [0, 1].map(|axis| points[0][axis] + (place[axis] - left[axis]) * scale)
}

fn click_on(browser: &mut Browser, place: [f64; 2]) {
    let at = screen_of(browser, place);
    browser.drag(at, at);
}

fn colour_of(browser: &mut Browser, place: [f64; 2]) -> Value {
    let [x, y] = screen_of(browser, place);
    let within = format!(
        "{x} - $('#map').getBoundingClientRect().x, {y} - $('#map').getBoundingClientRect().y"
    );
    browser.eval(&format!(
        "[...$('#map').getContext('2d').getImageData({within}, 1, 1).data].slice(0, 3)"
    ))
}

/// What the legend calls the colour of a place.
fn state_of(browser: &mut Browser, place: [f64; 2]) -> String {
    let colour = colour_of(browser, place);
    let key = browser.eval(&format!(
        "[...$('#legend').children].find((key) => key.firstChild.style.background ===
            `rgb(${{{colour}.join(', ')}})`)?.childNodes[1].textContent"
    ));
    key.as_str().unwrap_or_else(|| panic!("{colour} is not in the legend")).into()
}

#[test]
fn a_report_is_one_file_that_fetches_nothing_and_replaces_no_input() {
    let desk = town();
    for command in [HIGH_STREET, "budget world.pack"] {
        assert_eq!(desk.json(&format!("{command} --report out.html"))["report"], "out.html");
        let page = String::from_utf8(desk.read("out.html")).unwrap();
        assert!(page.ends_with("</html>\n") && page.contains("\"c11_2\""));
        ["http:", "https:", "src=", "href=", "url(", "{{"]
            .iter()
            .for_each(|fetch| assert!(!page.contains(fetch), "{fetch}"));
        desk.run(&format!("{command} --report world.pack")).failed(1, &["is the input"]);
        desk.run(&format!("{command} --report no/out.html")).failed(1, &["no/out.html"]);
        desk.run(&format!("{command} --map x --report out.html")).failed(1, &["no map \"x\""]);
        assert_eq!(desk.read("out.html"), page.as_bytes());
    }
}

#[test]
#[ignore = "needs Chromium"]
fn the_map_follows_the_slider_and_the_charts_and_plays_to_the_end() {
    let (mut browser, _) = view(&town(), HIGH_STREET);
    browser.shows("header", &["town", "37 levels", "virtual time", "Late frames0of 6"]);
    browser.shows("#charts", &["Frame time", "Memory", "Queue depth", "Throughput"]);
    let states =
        |browser: &mut Browser| [130.0, 430.0, 1130.0].map(|x| state_of(browser, [x, 170.0]));

    browser.click("#time", 0.1);
    assert_eq!(states(&mut browser), ["visible", "loaded, hidden", "unloaded"]);
    browser.shows("#clock", &["moving · ", " of 11.0"]);
    browser.click("#charts canvas", 0.999);
    assert_eq!(states(&mut browser), ["unloaded", "unloaded", "visible"]);
    browser.shows("#legend", &["visible 10", "unloaded 27"]);
    browser.click("#time", 0.1);
    assert_eq!(states(&mut browser), ["visible", "loaded, hidden", "unloaded"]);

    browser.eval("$('#pace').value = 0.02");
    browser.click("#play", 0.5);
    browser.shows("#play", &["Pause"]);
    browser.click("#play", 0.5);
    assert_eq!(browser.text("#clock"), browser.text("#clock"));
    browser.eval("$('#pace').value = 64");
    browser.click("#play", 0.5);
    browser
        .eval("await (async () => { while ($('#play').textContent === 'Pause') await frame() })()");
    assert_eq!(browser.eval("$('#time').value === $('#time').max"), true);
    assert_eq!(states(&mut browser), ["unloaded", "unloaded", "visible"]);

    let painted = "[...document.querySelectorAll('#charts canvas')].map((chart) => {
        const { data } = chart.getContext('2d').getImageData(0, 0, chart.width, chart.height);
        return data.some((blue, at) => at % 4 === 2 && data[at + 1] > 200 && Math.abs(blue - data[at - 2]) > 70);
    })";
    assert_eq!(browser.eval(painted), Value::from([true; 4]));
    browser.screenshot("flight");
    browser.resize(420, 900);
    assert_eq!(browser.eval("document.documentElement.scrollWidth <= 420"), true);
    browser.screenshot("flight-narrow");
}

#[test]
#[ignore = "needs Chromium"]
fn a_click_tells_a_level_s_story_wherever_the_map_is_panned_and_zoomed_to() {
    let desk = town();
    desk.corrupt("c11_0");
    let (mut browser, _) = view(&desk, &format!("{HIGH_STREET} --disk 0.15,1"));
    browser.shows("#panel", &["Failed (1)c11_0", "Late (", "Slowest loads"]);
    browser.click("#time", 0.999);
    assert_eq!(state_of(&mut browser, [1130.0, 30.0]), "failed");
    click_on(&mut browser, [1130.0, 30.0]);
    browser.shows("#panel", &["c11_0", "Why it failed", "corrupt"]);

    let middle = browser.point("#map", 0.5).map(f64::round);
    let (aside, before) = ([middle[0] + 100.0, middle[1]], place_under(&mut browser, middle));
    let step = place_under(&mut browser, aside)[0] - before[0];
    browser.scroll(middle, -300.0);
    browser.drag(middle, aside);
    assert!((place_under(&mut browser, aside)[0] - before[0]).abs() < 2.0);
    assert!((before[0] - place_under(&mut browser, middle)[0] - step / 2.0).abs() < 2.0);

    click_on(&mut browser, [650.0, 130.0]);
    let story = [
        "c6_1",
        "loads within 150 m",
        "heading for its range of 150 m",
        "Where its",
        "reading",
        "History",
    ];
    browser.shows("#panel", &story);
    browser.click("#panel .row", 0.5);
    browser.shows("#panel", &["What it waits for", "its packages to be read"]);
    assert_eq!(state_of(&mut browser, [650.0, 130.0]), "loading");
    browser.screenshot("flight-late");

    browser.write("#find", "PERSIST");
    browser.shows("#panel", &["persistent", "it is always loaded"]);
}

#[test]
#[ignore = "needs Chromium"]
fn a_stand_in_shows_only_where_the_finer_levels_do_not() {
    let pair = |n: u32| {
        let (fine, x) = (format!("fine{n}"), f64::from(n) * 1000.0);
        let far = LevelDef::new(format!("far{n}")).range(5000.0).stands_in_for(&fine);
        [square(&fine, [n * 10, 0]), far.bounds(Aabb::new([x, 0.0, 0.0], [x + 100.0, 9.0, 100.0]))]
    };
    let desk = Desk::new();
    desk.write_maps([MapDef::new("plain").levels((0..2).flat_map(pair))]);
    let (mut browser, _) = view(&desk, "fly world.pack --simulate --at 0,0,0");
    let states = [70.0, 1070.0].map(|x| state_of(&mut browser, [x, 50.0]));
    assert_eq!(states, ["visible", "stand-in shown"]);
    click_on(&mut browser, [70.0, 50.0]);
    browser.shows("#panel", &["fine0", "Also herefar0"]);
    browser.click("#panel ul:last-child .row", 0.5);
    browser.shows("#panel", &["stand-in of tier 1", "finer levels have its place"]);
}

#[test]
#[ignore = "needs Chromium"]
fn the_heat_map_is_brightest_at_the_worst_place_and_its_assets_lead_to_their_levels() {
    let heap =
        (0..9).map(|n| ActorDef::new(ActorId::from_bits(n), "crate").asset(format!("crate{n}")));
    let levels = [square("west", [0, 0]), square("depot", [10, 3]).actors(heap)];
    let desk = Desk::new();
    desk.write_maps([MapDef::new("docks").levels(levels)]);
    let (mut browser, summary) = view(&desk, "budget world.pack --memory 1MB");
    let peak = format!("{:.1} MiB", summary["peak_bytes"].as_f64().unwrap() / 1048576.0);
    browser.shows("header", &["docks", &peak, "KiB over", "MB/s"]);
    let red = [[550.0, 200.0], [50.0, 50.0], [960.0, 280.0]]
        .map(|place| colour_of(&mut browser, place)[0].as_u64());
    assert!(red[0] < red[1] && red[1] < red[2], "{red:?}");
    let depot = screen_of(&mut browser, [1020.0, 320.0]);
    browser.hover(depot);
    browser.shows("#pointer", &[&peak]);
    browser.shows("#assets", &["crate8", "paint"]);
    browser.screenshot("budget");
    click_on(&mut browser, [50.0, 50.0]);
    browser.shows("#panel", &["west", "its own", "shared with other levels"]);
    browser.click("#assets .row", 0.5);
    browser.shows("#panel", &["depot", "held at the worst place"]);
}

#[test]
#[ignore = "needs Chromium"]
fn names_that_look_like_markup_stay_text() {
    let volume = VolumeDef::new(HOSTILE, Shape::sphere([0.0; 3], 40.0).unwrap()).level(HOSTILE);
    let map = MapDef::new(HOSTILE).level(square(HOSTILE, [0, 0]).layer(HOSTILE)).volume(volume);
    let desk = Desk::new();
    desk.write_maps([map.layer(HOSTILE, Default::default())]);
    for command in ["fly world.pack --simulate --at 0,0,0", "budget world.pack"] {
        let (mut browser, _) = view(&desk, command);
        assert_eq!(browser.text("h1"), HOSTILE);
        click_on(&mut browser, [70.0, 70.0]);
        assert_eq!(browser.text("#panel h3"), HOSTILE);
        browser.shows("#panel", &[&format!("layer {HOSTILE}")]);
        assert_eq!(
            browser.eval("[document.images.length, document.scripts.length]"),
            Value::from([0, 2])
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn a_map_with_nothing_in_it_has_both_reports() {
    let desk = Desk::new();
    desk.write_maps([MapDef::new("void")]);
    for command in ["fly world.pack --simulate --memory 0", "budget world.pack"] {
        let (mut browser, _) = view(&desk, command);
        browser.click("#map", 0.5);
        let text = browser.eval("document.body.innerText").to_string();
        assert!(
            text.contains("void") && !text.contains("NaN") && !text.contains("undefined"),
            "{text}"
        );
    }
}

#[test]
#[ignore = "needs Chromium"]
fn one_level_among_a_hundred_thousand_can_be_found_and_clicked() {
    let cell = |n: u32| {
        let [x, z] = [n % 400, n / 400].map(|at| f64::from(at) * 100.0);
        LevelDef::new(format!("c{n}")).bounds(Aabb::new([x, 0.0, z], [x + 100.0, 9.0, z + 100.0]))
    };
    let desk = Desk::new();
    desk.write_maps([MapDef::new("vast").levels((0..100_000).map(cell))]);
    let (mut browser, _) =
        view(&desk, "fly world.pack --simulate --at 20000,0,12550 --at 20500,0,12550");
    let load = browser.busy_ms();
    browser.shows("header", &["100,001 levels"]);
    click_on(&mut browser, [20450.0, 12550.0]);
    assert_eq!(browser.text("#panel h3"), "c50204");
    let before = browser.busy_ms();
    browser.eval(
        "await (async () => { for (let n = 0; n < 20; n++) $('#fit').click(), await frame() })()",
    );
    let redraw = (browser.busy_ms() - before) / 20.0;
    println!("CPU time: {load:.0} ms to load, and {redraw:.1} ms to draw the whole map");
    browser.screenshot("flight-vast");
    browser.write("#find", "c99999");
    browser.shows("#panel", &["c99999", "Never loaded"]);
}
