"""Real browsers on a screen and a sound card of their own. docs/plugins.md says what to install."""

import os
import shutil
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from selenium import webdriver

from experiments.browsers.person import Person


def program(*names):
    for name in names:
        if path := shutil.which(name):
            return path
    pytest.skip(f"needs {names[0]} on PATH")


@contextmanager
def running(*command):
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as process:
        try:
            yield process
        finally:
            process.terminate()


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """A virtual screen, and a sound card whose output can be recorded."""
    socket = tmp_path_factory.mktemp("sound") / "socket"
    modules = ["module-null-sink rate=44100", f"module-native-protocol-unix socket={socket} auth-anonymous=1"]
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PULSE_RUNTIME_PATH", str(socket.parent))
        patch.setenv("PULSE_SERVER", f"unix:{socket}")
        patch.setenv("SE_OFFLINE", "true")
        with (
            running(program("Xvfb"), "-displayfd", "1", "-screen", "0", "1280x900x24") as screen,
            running(
                program("pulseaudio"), "-n", "--exit-idle-time=-1", *(f"--load={m}" for m in modules)
            ) as card,
        ):
            patch.setenv("DISPLAY", f":{screen.stdout.readline().strip()}")
            while not socket.exists():
                assert card.poll() is None, "PulseAudio did not start"
                time.sleep(0.05)
            yield


def chromium():
    options = webdriver.ChromeOptions()
    options.binary_location = program("chromium")
    for flag in ["--disable-gpu", "--disable-component-update", *(["--no-sandbox"] * (os.geteuid() == 0))]:
        options.add_argument(flag)
    return webdriver.Chrome(options, webdriver.ChromeService(program("chromedriver")))


def firefox():
    options = webdriver.FirefoxOptions()
    options.binary_location = program("firefox-esr", "firefox")
    # As for any visitor, audio is locked until they click, and a file may not read another.
    options.set_preference("security.fileuri.strict_origin_policy", True)
    options.set_preference("media.autoplay.default", 1)
    options.set_preference("dom.w3c_touch_events.enabled", 1)
    return webdriver.Firefox(options, webdriver.FirefoxService(program("geckodriver")))


def webkit():
    service = webdriver.WebKitGTKService(program("WebKitWebDriver"))
    options = webdriver.WebKitGTKOptions()
    options.binary_location = str(next(Path("/usr/lib").glob("*/webkit2gtk-*/MiniBrowser")))
    options.add_argument("--automation")
    return webdriver.WebKitGTK(options, service)


@pytest.fixture(scope="session", params=[chromium, firefox, webkit])
def driver(request, desk):
    with request.param() as driver:
        print(driver.name, driver.capabilities["browserVersion"])
        yield driver


@pytest.fixture
def person(driver):
    driver.set_window_size(900, 750)
    yield Person(driver)
    driver.get("about:blank")
