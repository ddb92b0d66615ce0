"""A participant's hands, in any browser that speaks WebDriver."""

import time

from selenium.webdriver.remote.command import Command

PATIENCE_S = 40

# The place in an element, once a press there would reach it.
_PLACE = """
const [selector, text, across, down] = arguments;
const node = [...document.querySelectorAll(selector)].find((node) => node.textContent.includes(text));
if (!node || node.matches(":disabled")) return null;
node.scrollIntoView({ block: "nearest" });
const { left, top, width, height } = node.getBoundingClientRect();
const [x, y] = [Math.round(left + across * width), Math.round(top + down * height)];
return node.contains(document.elementFromPoint(x, y)) ? [x, y] : null;
"""
DOWN, UP = {"type": "pointerDown", "button": 0}, {"type": "pointerUp", "button": 0}


def to(x, y, seconds=0):
    return {"type": "pointerMove", "x": x, "y": y, "duration": round(1000 * seconds)}


def rest(seconds):
    return {"type": "pause", "duration": round(1000 * seconds)}


class Person:
    """``pointer`` is mouse or touch."""

    def __init__(self, driver):
        self.driver, self.pointer = driver, "mouse"

    def ask(self, script, *arguments):
        return self.driver.execute_script(script, *arguments)

    def until(self, script, *arguments):
        deadline = time.monotonic() + PATIENCE_S
        while not (result := self.ask(script, *arguments)):
            assert time.monotonic() < deadline, (
                arguments or script,
                self.ask("return document.body.innerText"),
            )
            time.sleep(0.05)
        return result

    def sees(self, text):
        self.until("return document.body?.innerText.includes(arguments[0])", text)

    def place(self, selector, text="", across=0.5, down=0.5):
        return self.until(_PLACE, selector, text, across, down)

    def act(self, *actions):
        source = {"type": "pointer", "id": self.pointer, "parameters": {"pointerType": self.pointer}}
        self.driver.execute(Command.W3C_ACTIONS, {"actions": [source | {"actions": actions}]})

    def press(self, selector, text="", across=0.5, down=0.5, *, twice=False):
        place = to(*self.place(selector, text, across, down))
        self.act(place, DOWN, UP, *([rest(0.15), place, DOWN, UP] if twice else []))

    def click(self, label, *, twice=False):
        self.press("button", label, twice=twice)

    def go_past(self, heading):
        self.until("return document.querySelector('main h1')?.textContent.includes(arguments[0])", heading)
        self.click("Continue")

    def consent(self, url):
        self.driver.get(url)
        self.press("input[type=checkbox]")
        self.click("Continue")

    def set_volume(self):
        self.click("Play")
        self.click("Continue")
