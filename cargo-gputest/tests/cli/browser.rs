//! A real Chromium, driven over the pipe of its DevTools protocol, so that keys, history and the window's size are real too.

use std::io::{BufRead, BufReader, Write};
use std::os::unix::fs::MetadataExt;
use std::process::{Child, ChildStdout, Stdio};

use serde_json::{Value, json};

use crate::support::Workspace;

/// Chromium reads commands from descriptor 3 and answers on 4. The page needs no network, and the browser must use none.
const START: &str = r#"
program=$(command -v chromium || command -v chromium-browser || command -v google-chrome) || exit
exec "$program" --headless --disable-gpu --no-first-run --user-data-dir=profile --remote-debugging-pipe \
    --disable-background-networking --disable-component-update --disable-sync --disable-quic \
    '--host-resolver-rules=MAP * ~NOTFOUND' "$@" 3<&0 4>&1 >/dev/null 2>&1
"#;

/// One tab, in which the functions of page.js beside this file are defined.
pub struct Browser {
    process: Child,
    answers: BufReader<ChildStdout>,
    session: Option<Value>,
    last_id: u64,
}

impl Browser {
    /// Opens `page` of the workspace in a window of 1280 by 800.
    pub fn open(workspace: &Workspace, page: &str) -> Self {
        let mut command = workspace.command("/bin/sh");
        command.args(["-c", START, "sh"]);
        // Chromium refuses to start its sandbox as root.
        if workspace.path("").metadata().unwrap().uid() == 0 {
            command.arg("--no-sandbox");
        }
        command.stdin(Stdio::piped()).stdout(Stdio::piped());
        let mut process = command.spawn().unwrap();
        let mut browser = Self {
            answers: BufReader::new(process.stdout.take().unwrap()),
            process,
            session: None,
            last_id: 0,
        };
        let target = browser.call("Target.createTarget", json!({ "url": "about:blank" }));
        let request = json!({ "targetId": target["targetId"], "flatten": true });
        let attached = browser.call("Target.attachToTarget", request);
        browser.session = Some(attached["sessionId"].clone());
        browser.call("Page.enable", json!({}));
        let script = json!({ "source": include_str!("page.js") });
        browser.call("Page.addScriptToEvaluateOnNewDocument", script);
        browser.load(&format!("file://{}", workspace.path(page).display()));
        browser.resize(1280, 800);
        browser
    }

    /// Loads an address afresh, as someone who was sent it would.
    pub fn load(&mut self, url: &str) {
        for url in ["about:blank", url] {
            self.call("Page.navigate", json!({ "url": url }));
            self.ask("loaded()");
        }
    }

    pub fn resize(&mut self, width: u32, height: u32) {
        let size =
            json!({ "width": width, "height": height, "deviceScaleFactor": 1, "mobile": false });
        self.call("Emulation.setDeviceMetricsOverride", size);
        self.ask("painted()");
    }

    /// `scheme` is `light` or `dark`.
    pub fn prefer(&mut self, scheme: &str) {
        let features = json!([{ "name": "prefers-color-scheme", "value": scheme }]);
        self.call(
            "Emulation.setEmulatedMedia",
            json!({ "features": features }),
        );
    }

    pub fn press_enter(&mut self) {
        self.press(json!({ "key": "Enter", "windowsVirtualKeyCode": 13, "text": "\r" }));
    }

    pub fn press_tab(&mut self) {
        self.press(json!({ "key": "Tab", "windowsVirtualKeyCode": 9 }));
    }

    fn press(&mut self, mut key: Value) {
        for phase in ["keyDown", "keyUp"] {
            key["type"] = phase.into();
            self.call("Input.dispatchKeyEvent", key.clone());
        }
    }

    /// Evaluates JavaScript in the page, and waits for its value.
    #[track_caller]
    pub fn ask(&mut self, expression: &str) -> Value {
        let request =
            json!({ "expression": expression, "awaitPromise": true, "returnByValue": true });
        let answer = self.call("Runtime.evaluate", request);
        assert!(answer["exceptionDetails"].is_null(), "{answer}");
        answer["result"]["value"].clone()
    }

    /// The text of the first element that `selector` matches.
    #[track_caller]
    pub fn text(&mut self, selector: &str) -> String {
        let text = self.ask(&format!("all({})[0].textContent", json!(selector)));
        text.as_str().unwrap().to_owned()
    }

    /// Clicks the first element that `selector` matches and whose text holds `words`.
    #[track_caller]
    pub fn click(&mut self, selector: &str, words: &str) {
        let element = format!("find({}, {})", json!(selector), json!(words));
        // A real click also moves the focus.
        self.ask(&format!("{element}.focus()"));
        self.ask(&format!("{element}.click()"));
    }

    fn call(&mut self, method: &str, params: Value) -> Value {
        const ABSENT: &str = "this test needs Chromium, which `cargo xtask test` installs";
        self.last_id += 1;
        let mut request = json!({ "id": self.last_id, "method": method, "params": params });
        if let Some(session) = &self.session {
            request["sessionId"] = session.clone();
        }
        let commands = self.process.stdin.as_mut().unwrap();
        write!(commands, "{request}\0").expect(ABSENT);
        for message in (&mut self.answers).split(0) {
            let mut message: Value = serde_json::from_slice(&message.unwrap()).unwrap();
            // Events have no id.
            if message["id"] == self.last_id {
                assert!(message["error"].is_null(), "{method}: {message}");
                return message["result"].take();
            }
        }
        panic!("{ABSENT}");
    }
}

impl Drop for Browser {
    fn drop(&mut self) {
        // This closes the pipe first, on which the browser ends its own processes and then itself.
        let _ = self.process.wait();
    }
}
