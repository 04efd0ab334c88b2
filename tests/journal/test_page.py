"""A run's page, as a real browser shows it."""

import re
import shutil

import pytest

from desk import Desk
from desk.journal.page import run_page
from tests.in_process import invoke
from tests.journal.tenants import FACT, MARKUP

BROWSER = next(
    filter(None, map(shutil.which, ("chromium", "google-chrome", "chromium-browser"))), None
)

# Each text's colour, with that of the nearest painted box behind it.
COLOURS = """() => [...document.querySelectorAll("main *")].filter(e => e.innerText).map(e => {
    let box = e;
    while (getComputedStyle(box).backgroundColor == "rgba(0, 0, 0, 0)") box = box.parentElement;
    return [getComputedStyle(e).color, getComputedStyle(box).backgroundColor];
})"""


@pytest.fixture(scope="module")
def browser():
    if not BROWSER:
        pytest.skip("needs chromium or google-chrome on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=BROWSER)


@pytest.fixture
def page(browser, asked, tmp_path):
    assert invoke("log", asked, "--html", tmp_path / "run.html").exit_code == 0
    with browser.new_context(offline=True) as context:
        page = context.new_page()
        page.requested = []
        page.on("request", lambda request: page.requested.append(request.url))
        page.goto((tmp_path / "run.html").as_uri())
        yield page


def luminance(colour):
    channels = [int(value) / 255 for value in re.findall(r"\d+", colour)]
    linear = [c / 12.92 if c <= 0.04045 else ((c + 0.055) / 1.055) ** 2.4 for c in channels]
    return sum(weight * c for weight, c in zip((0.2126, 0.7152, 0.0722), linear, strict=True))


def test_it_shows_the_run_and_keeps_markup_as_text(page, token):
    assert page.inner_text(".answer") == "Valve Orinoco was left shut"
    assert FACT in page.inner_text(".passage mark")
    assert "night shift" in page.inner_text(".passage")
    assert "print(context)" in page.inner_text(".step.code")
    assert any(
        "tenant_id = 'acme'" in text for text in page.locator(".query pre").all_inner_texts()
    )
    page.locator(".timeline a.code").click()
    assert page.locator(".step.code:target").count() == 1

    assert page.inner_text("h1") == "Why did the <i>pump</i> fail?"
    assert MARKUP in page.inner_text(".step.code")
    assert page.locator("script, img, b, i").count() == 0
    assert page.requested == [page.url.partition("#")[0]]
    assert not any(secret in page.content() for secret in ("Zambezi", token))


def test_it_is_legible_in_light_and_dark_and_on_a_phone(page):
    for scheme in ("light", "dark"):
        page.emulate_media(color_scheme=scheme)
        for text, behind in page.evaluate(COLOURS):
            darker, lighter = sorted(map(luminance, (text, behind)))
            assert (lighter + 0.05) / (darker + 0.05) >= 4.5
            assert (luminance(behind) < 0.2) == (scheme == "dark")
    page.set_viewport_size({"width": 360, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_a_long_run_says_what_its_page_leaves_out(token):
    with Desk() as desk:
        run = desk.exec(["for n in range(30): qql('COUNT FROM docs')"], token=token).run
        page = run_page(desk.journal.run(run), desk.journal.steps(run), [])
    assert "And 5 more calls" in page
