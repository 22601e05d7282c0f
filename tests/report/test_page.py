import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from benchmarks.report import write_log
from tests.report.logs import call, calls, flag, invented, rejected, write

pytestmark = pytest.mark.full

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
]


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium")
    if program is None:
        pytest.skip("there is no chromium on PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=_OFFLINE)


@pytest.fixture
def show(browser, project):
    """Opens the page of a log. Loading anything else, or any complaint, is a failure."""
    page, target = browser.new_page(offline=True), project.root / "report.html"
    events = []
    page.on("request", lambda request: events.append(request.url))
    page.on("console", lambda message: events.append(message.text))

    def open_page(log, width=1280):
        assert project.run("report", log, "--html", target).exit_code == 0
        page.set_viewport_size({"width": width, "height": 800})
        page.goto(target.as_uri())
        return page

    yield open_page
    page.close()
    assert events == [target.as_uri()]


@pytest.fixture(scope="module")
def busy_log(tmp_path_factory):
    log = tmp_path_factory.mktemp("log") / "calls.jsonl"
    write_log(log, 10_000)
    return log


def open_every_tool(page):
    page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")


def test_a_diagnosis_leads_to_its_tool(show, busy_log):
    page = show(busy_log)
    links = page.locator("#diagnoses a")
    assert {*links.all_inner_texts()} == {
        "refund_order_v2",
        "get_customer_balance",
        "calculate_total",
    }
    reason = page.locator("details", has_text="calculate_total").get_by_text("disputed")
    expect(reason).to_be_hidden()
    links.get_by_text("calculate_total").click()
    expect(reason).to_be_in_viewport()


def test_the_worst_tool_is_open_and_explained(show, busy_log):
    page = show(busy_log)
    worst = page.locator("details").first
    expect(worst.locator("summary")).to_contain_text("refund_order_v2")
    for text in ("contract changed", "/reason", "p99", "Next attempt", "Result tokens"):
        expect(worst.get_by_text(text)).to_be_visible()
    expect(page.locator("#deprecated")).to_contain_text("returns-bot")


def test_the_figures_and_the_chart_show_the_rates(show, project):
    page = show(write(project, calls(40, (10, rejected()))))
    expect(page.locator("[data-label=Success]")).to_have_text("75.0%")
    expect(page.locator("[data-label=Rejected]")).to_have_text("25.0%")
    heights = page.eval_on_selector_all(".line", "all => all.map(l => l.getBBox().y)")
    assert heights == [75, 25]


@pytest.mark.parametrize("width", [340, 800, 980, 1400])
def test_nothing_overflows(show, busy_log, width):
    page = show(busy_log, width)
    open_every_tool(page)
    assert page.evaluate("document.documentElement.scrollWidth") == width


def test_invented_text_stays_text(show, project):
    nasty = (
        '"></title></svg></style><img src=x onerror=alert(1)>`<b id=x>`{{7*7}}'
        + "W" * 99
    )
    named = {"tool": nasty, "fingerprint": nasty, "notice": nasty, "source": nasty}
    success = call(repairs=1, repaired={nasty: nasty}, conversation=nasty, **named)
    lines = [success, flag(success, nasty), invented(nasty), invented("a\u202eb")]
    lines += calls(30, (15, rejected(nasty)), (15, rejected("", nasty)), **named)
    page = show(write(project, lines), width=340)
    open_every_tool(page)
    assert page.locator("img, script, #x").count() == 0
    names = page.locator("details", has_text="(unknown)").locator("code")
    assert {nasty, "a\\u202eb"} <= {*names.all_inner_texts()}
    assert page.evaluate("document.documentElement.scrollWidth") == 340
