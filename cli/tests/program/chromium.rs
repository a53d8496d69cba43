//! Drives a headless Chromium over the DevTools protocol. A pipe carries it, so no port is opened.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{Receiver, channel};
use std::time::Duration;

use base64::Engine;
use serde_json::{Value, json};

/// Only a browser that has hung takes this long.
const PATIENCE: Duration = Duration::from_secs(180);
const FLAGS: &str = "--headless --remote-debugging-pipe --disable-gpu --disable-quic --no-first-run \
    --disable-background-networking --disable-component-update --disable-sync --disable-dev-shm-usage";

pub struct Browser {
    process: Child,
    messages: Receiver<Value>,
    sent: u64,
    session: Option<Value>,
    /// Errors that the page has logged or thrown, and requests for anything but itself.
    faults: Vec<Value>,
    loaded: bool,
    _profile: tempfile::TempDir,
}

impl Browser {
    /// Starts the program that `FARFIELD_CHROMIUM` names, or `chromium` from the path.
    pub fn start() -> Self {
        let program = std::env::var_os("FARFIELD_CHROMIUM").unwrap_or("chromium".into());
        let profile = tempfile::tempdir().unwrap();
        // Chromium's sandbox refuses to run as root.
        let is_root = profile.path().metadata().unwrap().uid() == 0;
        // It reads descriptor 3 and writes 4, which the shell makes of its own input and output.
        let mut process = Command::new("sh")
            .args(["-c", "exec \"$0\" \"$@\" 3<&0 4>&1 </dev/null >/dev/null"])
            .arg(program)
            .args(FLAGS.split_whitespace().chain(is_root.then_some("--no-sandbox")))
            .arg(format!("--user-data-dir={}", profile.path().display()))
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::null())
            .spawn()
            .unwrap();
        let (output, (sender, messages)) = (process.stdout.take().unwrap(), channel());
        std::thread::spawn(move || {
            let mut texts = BufReader::new(output).split(0).map_while(Result::ok);
            texts.try_for_each(|text| sender.send(serde_json::from_slice(&text).ok()?).ok())
        });
        let (sent, session, faults, loaded) = Default::default();
        let mut browser =
            Self { process, messages, sent, session, faults, loaded, _profile: profile };
        let page = browser.call("Target.createTarget", json!({"url": "about:blank"}));
        let target = json!({"targetId": page["targetId"], "flatten": true});
        browser.session = Some(browser.call("Target.attachToTarget", target)["sessionId"].take());
        for domain in ["Page", "Runtime", "Log", "Network"] {
            browser.call(&format!("{domain}.enable"), json!({}));
        }
        browser.call("Performance.enable", json!({"timeDomain": "threadTicks"}));
        browser.resize(1440, 900);
        browser
    }

    fn receive(&mut self) -> Value {
        let message = self.messages.recv_timeout(PATIENCE).expect(
            "Chromium does not answer; put `chromium` on the path, or name it in FARFIELD_CHROMIUM",
        );
        let url = message["params"]["request"]["url"].as_str().unwrap_or_default();
        let is_fault = match message["method"].as_str().unwrap_or_default() {
            "Runtime.exceptionThrown" | "Page.javascriptDialogOpening" => true,
            "Log.entryAdded" => message["params"]["entry"]["level"] == "error",
            "Network.requestWillBeSent" => !(url.starts_with("file:") && url.ends_with(".html")),
            _ => false,
        };
        self.faults.extend(is_fault.then(|| message.clone()));
        self.loaded |= message["method"] == "Page.loadEventFired";
        message
    }

    fn send(&mut self, method: &str, params: Value) {
        self.sent += 1;
        let mut message = json!({"id": self.sent, "method": method, "params": params});
        self.session.iter().for_each(|session| message["sessionId"] = session.clone());
        // If it has gone, the wait for its answer says so.
        _ = self.process.stdin.as_mut().unwrap().write_all(format!("{message}\0").as_bytes());
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        self.send(method, params);
        loop {
            let mut message = self.receive();
            assert!(self.faults.is_empty(), "{:#}", self.faults[0]);
            if message["id"] == self.sent {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.call("Emulation.setDeviceMetricsOverride", size);
    }

    pub fn open(&mut self, page: &Path) {
        self.loaded = false;
        self.call("Page.navigate", json!({"url": format!("file://{}", page.display())}));
        while !self.loaded {
            self.receive();
        }
    }

    /// The value of an expression, once the page has drawn all that it was about to.
    pub fn eval(&mut self, expression: &str) -> Value {
        let expression = format!(
            "(async () => {{
                const $ = (css) => document.querySelector(css);
                const frame = () => new Promise(requestAnimationFrame);
                await frame(), await frame();
                return {expression};
            }})()"
        );
        let params = json!({"expression": expression, "awaitPromise": true, "returnByValue": true});
        let mut result = self.call("Runtime.evaluate", params);
        assert!(result["exceptionDetails"].is_null(), "{result:#}");
        result["result"]["value"].take()
    }

    pub fn text(&mut self, css: &str) -> String {
        self.eval(&format!("$({css:?}).textContent")).as_str().unwrap().into()
    }

    /// Asserts that an element's text has each of `parts`.
    #[track_caller]
    pub fn shows(&mut self, css: &str, parts: &[&str]) {
        let text = self.text(css);
        parts.iter().for_each(|part| assert!(text.contains(part), "no {part:?} in {text:?}"));
    }

    /// The point that is this fraction of the way across an element, and halfway down.
    pub fn point(&mut self, css: &str, across: f64) -> [f64; 2] {
        let rectangle = self.eval(&format!("$({css:?}).getBoundingClientRect().toJSON()"));
        let [x, y, width, height] =
            ["x", "y", "width", "height"].map(|key| rectangle[key].as_f64().unwrap());
        [x + width * across, y + height / 2.0]
    }

    fn mouse(&mut self, kind: &str, [x, y]: [f64; 2], button: &str) {
        let event = json!({"type": kind, "x": x, "y": y, "button": button, "clickCount": 1});
        self.call("Input.dispatchMouseEvent", event);
    }

    pub fn hover(&mut self, at: [f64; 2]) {
        self.mouse("mouseMoved", at, "none");
    }

    pub fn drag(&mut self, from: [f64; 2], to: [f64; 2]) {
        self.mouse("mousePressed", from, "left");
        self.mouse("mouseMoved", to, "left");
        self.mouse("mouseReleased", to, "left");
    }

    pub fn click(&mut self, css: &str, across: f64) {
        let at = self.point(css, across);
        self.drag(at, at);
    }

    pub fn scroll(&mut self, [x, y]: [f64; 2], pixels: f64) {
        let event = json!({"type": "mouseWheel", "x": x, "y": y, "deltaX": 0, "deltaY": pixels});
        self.call("Input.dispatchMouseEvent", event);
    }

    /// Replaces the text of a field.
    pub fn write(&mut self, css: &str, text: &str) {
        self.eval(&format!("$({css:?}).focus(), $({css:?}).select()"));
        self.call("Input.insertText", json!({"text": text}));
    }

    /// The CPU time that the page's own thread has used, which a busy machine does not stretch.
    pub fn busy_ms(&mut self) -> f64 {
        self.eval("null");
        let metrics = self.call("Performance.getMetrics", json!({}));
        let busy =
            metrics["metrics"].as_array().unwrap().iter().find(|of| of["name"] == "TaskDuration");
        busy.unwrap()["value"].as_f64().unwrap() * 1e3
    }

    /// Leaves a picture in `target/tmp`, for a person to look at.
    pub fn screenshot(&mut self, name: &str) {
        self.eval("null");
        let shot = self.call("Page.captureScreenshot", json!({}));
        let bytes =
            base64::engine::general_purpose::STANDARD.decode(shot["data"].as_str().unwrap());
        let file = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("{name}.png"));
        std::fs::write(file, bytes.unwrap()).unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        self.session = None;
        self.send("Browser.close", json!({}));
        while self.messages.recv_timeout(Duration::from_secs(10)).is_ok() {}
        _ = self.process.kill();
        _ = self.process.wait();
    }
}
