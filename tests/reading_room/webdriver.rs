//! Just enough WebDriver to use the page in headless Chromium. Needs `chromedriver` on the PATH.

use std::io::{BufRead, BufReader};
use std::path::Path;
use std::process::{Child, Command, Stdio};
use std::time::Duration;

use base64::prelude::*;
use serde_json::{Value, json};

pub const ENTER: &str = "\u{e007}";
pub const ESCAPE: &str = "\u{e00c}";
const ELEMENT: &str = "element-6066-11e4-a52e-4f735466cecf";

pub struct Browser {
    driver: Child,
    session: String,
    agent: ureq::Agent,
}

impl Browser {
    pub fn start() -> Self {
        let mut command = Command::new("chromedriver");
        let command = command.arg("--port=0").stdout(Stdio::piped());
        let mut driver = command.spawn().expect("chromedriver is installed");
        let mut lines = BufReader::new(driver.stdout.take().unwrap()).lines();
        let port = lines.by_ref().map_while(Result::ok).find_map(|line| {
            let (_, port) = line.split_once("successfully on port ")?;
            Some(port.trim_end_matches('.').to_owned())
        });
        std::thread::spawn(|| lines.count());
        let config = ureq::Agent::config_builder().http_status_as_error(false);
        let mut browser = Self {
            driver,
            session: format!("http://127.0.0.1:{}/session", port.unwrap()),
            agent: config.proxy(None).build().new_agent(),
        };
        let mut args = vec![
            "--headless",
            "--disable-gpu",
            "--disable-quic",
            "--disable-background-networking",
            "--disable-component-update",
            "--disable-dev-shm-usage",
        ];
        // SAFETY: `geteuid` takes nothing and cannot fail.
        if unsafe { libc::geteuid() } == 0 {
            args.push("--no-sandbox");
        }
        let wanted = json!({
            "goog:chromeOptions": {"args": args},
            "goog:loggingPrefs": {"browser": "SEVERE"},
            "timeouts": {"implicit": 60_000},
        });
        let session = browser.post("", json!({"capabilities": {"alwaysMatch": wanted}}));
        browser.session += &format!("/{}", session["sessionId"].as_str().unwrap());
        browser.resize(1280, 800);
        browser
    }

    #[track_caller]
    fn post(&self, path: &str, body: Value) -> Value {
        let request = self.agent.post(format!("{}{path}", self.session));
        let mut reply = request.send(body.to_string()).unwrap();
        let text = reply.body_mut().read_to_string().unwrap();
        assert_eq!(reply.status(), 200, "{path} {body}: {text}");
        text.parse::<Value>().unwrap()["value"].take()
    }

    fn devtools(&self, command: &str, parameters: Value) -> Value {
        self.post(
            "/goog/cdp/execute",
            json!({"cmd": command, "params": parameters}),
        )
    }

    pub fn resize(&self, width: u32, height: u32) {
        let size =
            json!({"width": width, "height": height, "deviceScaleFactor": 1, "mobile": false});
        self.devtools("Emulation.setDeviceMetricsOverride", size);
    }

    pub fn go(&self, url: &str) {
        self.post("/url", json!({"url": url}));
    }

    #[track_caller]
    fn on(&self, selector: &str, command: &str, body: Value) {
        self.wait(&format!("$({selector:?})?.checkVisibility()"));
        let found = self.post(
            "/element",
            json!({"using": "css selector", "value": selector}),
        );
        let id = found[ELEMENT].as_str().unwrap();
        self.post(&format!("/element/{id}/{command}"), body);
    }

    #[track_caller]
    pub fn click(&self, selector: &str) {
        self.on(selector, "click", json!({}));
    }

    /// Types at the end of a field, or gives a file field its path.
    #[track_caller]
    pub fn type_in(&self, selector: &str, text: &str) {
        self.on(selector, "value", json!({"text": text}));
    }

    /// Presses keys wherever the focus is.
    pub fn press(&self, keys: &str) {
        let stroke = |key| ["keyDown", "keyUp"].map(|kind| json!({"type": kind, "value": key}));
        let strokes: Vec<Value> = keys.chars().flat_map(stroke).collect();
        let keyboard = json!({"type": "key", "id": "keyboard", "actions": strokes});
        self.post("/actions", json!({"actions": [keyboard]}));
    }

    /// Evaluates JavaScript, in which `$` finds one element and `$$` all.
    #[track_caller]
    pub fn eval(&self, expression: &str) -> Value {
        let script = format!(
            "const $ = s => document.querySelector(s), $$ = s => [...document.querySelectorAll(s)];
             return {expression};"
        );
        self.post("/execute/sync", json!({"script": script, "args": []}))
    }

    /// Waits until an expression holds. The limit only keeps a broken page from hanging the test.
    #[track_caller]
    pub fn wait(&self, expression: &str) {
        for _ in 0..600 {
            if self.eval(&format!("Boolean({expression})")) == true {
                return;
            }
            std::thread::sleep(Duration::from_millis(100));
        }
        let page = self.eval("document.body.innerText");
        panic!("never true: {expression}\n{page}\n{:?}", self.faults());
    }

    /// Waits until an element shows `text`.
    #[track_caller]
    pub fn see(&self, selector: &str, text: &str) {
        let shows = format!(
            "e.checkVisibility() && e.innerText.includes({})",
            json!(text)
        );
        self.wait(&format!("$$({selector:?}).some(e => {shows})"));
    }

    pub fn clipboard(&self) -> Value {
        let permission = json!({"descriptor": {"name": "clipboard-read"}, "state": "granted"});
        self.post("/permissions", permission);
        self.eval("navigator.clipboard.readText()")
    }

    /// Script errors and breaches of the content security policy since the last call.
    pub fn faults(&self) -> Vec<Value> {
        let log = self.post("/se/log", json!({"type": "browser"}));
        let entries = log.as_array().unwrap().iter();
        entries
            .filter(|e| e["source"] != "network")
            .cloned()
            .collect()
    }

    pub fn screenshot(&self, path: &Path) {
        let shot = self.devtools("Page.captureScreenshot", json!({}));
        let png = BASE64_STANDARD.decode(shot["data"].as_str().unwrap());
        std::fs::write(path, png.unwrap()).unwrap();
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        let _ = self.agent.delete(&self.session).call();
        let _ = self.driver.kill();
        let _ = self.driver.wait();
    }
}
