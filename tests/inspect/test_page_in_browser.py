"""The table page, used as a reader uses it: `pytest -m browser`."""

import pytest
from chromium import DESKTOP, PHONE, Chromium
from selenium.webdriver import ActionChains, Keys

from moonlet import inspect

pytestmark = pytest.mark.browser
on_each_screen = pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])

# Step 3 is a collision and step 4 an eviction. Step 7 finds the table full, and step 8 rehashes it.
EVICTING = "local t = { [4] = 'a', [8] = 'b', [7] = 'c', [5] = 'd' } t[9] = 'e' return t"
LARGE = "local t = {} for i = 1, 200 do t[i] = i end for i = 1, 600 do t['key' .. i] = i end return t"
MARKUP = "</script><b id=x>$style<!--"


@pytest.fixture(scope="module")
def browser():
    with Chromium() as chromium:
        yield chromium


@pytest.fixture
def visit(browser, tmp_path):
    def open_page(source, fragment="", size=DESKTOP):
        path = tmp_path / "steps.html"
        path.write_text(inspect.steps_page(inspect.record_steps(source)), "utf-8")
        browser.open(path, fragment, size)

    yield open_page
    assert browser.get_log("browser") == []


def wait_for_step(browser, number):
    browser.wait_until(lambda: browser.one("#position").text.startswith(f"step {number} of"))


def fragment_of(browser):
    return browser.current_url.partition("#")[2]


def jump(browser, kind):
    browser.one(f"#jumps [data-kind={kind}]").click()


def rows_of(browser, selector=".node"):
    """The text of each cell, read in one script so that no redraw can come between two rows."""
    rows = "[...document.querySelectorAll(arguments[0])]"
    return browser.execute_script(f"return {rows}.map((row) => [...row.children].map((c) => c.textContent))", selector)


def test_the_step_is_drawn(browser, visit):
    visit(EVICTING, "#4")
    assert browser.one("#sentence").text.startswith("7 belongs in node 3")
    assert rows_of(browser) == [
        ["0", "4", '"a"', "0", "2"],
        ["1", "free", "", "", ""],
        ["2", "8", '"b"', "0", ""],
        ["3", "vacated", "", "", ""],
    ]
    assert len(browser.all(".link")) == 1
    assert rows_of(browser, ".node.cursor")[0][0] == "2"


def test_a_scripts_strings_stay_text(browser, visit):
    visit(f"{{ '{MARKUP}', ['{MARKUP}'] = '{MARKUP}' }}", "#2")
    assert browser.one("#sentence").text.startswith(f'"{MARKUP}" takes its main position')
    assert browser.one(".node").get_attribute("title") == f'"{MARKUP}" = "{MARKUP}"'
    assert browser.all("#x") == []


def test_the_address_follows_every_control_and_back_retraces_it(browser, visit):
    visit(EVICTING)
    moves = [
        (2, lambda: browser.one("#next").click()),
        (3, lambda: ActionChains(browser).send_keys(Keys.RIGHT).perform()),
        (4, lambda: jump(browser, "eviction")),
        (6, lambda: browser.all("#steps button")[5].click()),
        (5, lambda: browser.one("#previous").click()),
        (14, lambda: ActionChains(browser).send_keys(Keys.END).perform()),
    ]
    for number, move in moves:
        move()
        assert fragment_of(browser) == str(number)
    browser.refresh()
    wait_for_step(browser, 14)
    for number in (5, 6, 4, 3, 2, 1):
        browser.back()
        wait_for_step(browser, number)
    browser.forward()
    wait_for_step(browser, 2)


def drag_slider(browser):
    actions = ActionChains(browser, duration=0).click_and_hold(browser.one("#slider"))
    actions.move_by_offset(40, 0).move_by_offset(40, 0).move_by_offset(300, 0).release().perform()


def hold_right_arrow(browser):
    for event in ["keyDown"] * 20 + ["keyUp"]:
        browser.execute_cdp_cmd("Input.dispatchKeyEvent", {"type": event, "key": "ArrowRight"})


@pytest.mark.parametrize("move", [drag_slider, hold_right_arrow])
def test_back_undoes_a_long_move_whole(browser, visit, move):
    visit(EVICTING, "#2")
    move(browser)
    assert fragment_of(browser) == "14"
    browser.back()
    wait_for_step(browser, 2)


@pytest.mark.parametrize(("fragment", "number"), [("#999", 14), ("#-3", 1), ("#moon", 1)])
def test_an_address_with_no_such_step_is_corrected(browser, visit, fragment, number):
    visit(EVICTING, fragment)
    wait_for_step(browser, number)
    assert fragment_of(browser) == str(number)


@on_each_screen
@pytest.mark.parametrize(
    ("literal", "count", "shown"),
    [("月", 15, "月"), ("月", 40, "月"), ("👍🏽", 9, "👍🏽"), ("e\u0301", 40, "e\u0301"), (r"\xff", 30, r"\xff")],
    ids=["chinese", "long chinese", "emoji", "accents", "invalid"],
)
def test_wide_text_keeps_to_its_column_and_is_cut_between_characters(browser, visit, size, literal, count, shown):
    visit(f"local s = ('{literal}'):rep({count}) return {{ [s] = s }}", "#2", size)
    cells = browser.all(".node > *")[1:3]
    assert len(cells) == 2
    for cell in cells:
        assert shown in cell.text and set(cell.text.replace(shown, "")) <= set('".…')
        assert cell.get_property("scrollWidth") <= cell.get_property("clientWidth")
    assert cells[0].rect["x"] + cells[0].rect["width"] <= cells[1].rect["x"]


def test_text_is_fitted_again_when_the_window_narrows(browser, visit):
    visit("{ player_inventory_slot_12 = 1 }", "#2")
    assert rows_of(browser)[0][1] == '"player_inventory_slot_12"'
    browser.resize(PHONE)
    browser.wait_until(lambda: rows_of(browser)[0][1].endswith('…_12"'))


def test_everything_is_in_reach_on_a_phone(browser, visit):
    visit(EVICTING, "#4", PHONE)
    for selector in ("#previous", "#next", "#slider", "#jumps button", ".heading", ".node", "#last-free"):
        assert {browser.is_in_sight(element) for element in browser.all(selector)} == {True}, selector
    assert 0 <= browser.one(".link").rect["x"] < browser.one(".node").rect["x"]
    page = browser.one("html")
    assert page.get_property("scrollWidth") == page.get_property("clientWidth")
    browser.all("#steps button")[-1].click()
    wait_for_step(browser, 14)
    assert browser.is_in_sight(browser.one("#sentence"))


@on_each_screen
@pytest.mark.parametrize("kind", ["collision", "eviction"])
def test_a_large_table_shows_every_node_of_the_step_under_the_headings(browser, visit, size, kind):
    steps = inspect.record_steps(LARGE).steps
    numbers = [number for number, step in enumerate(steps, 1) if step.kind == kind]
    visit(LARGE, size=size)
    for number in numbers[:: -len(numbers) // 6]:
        browser.execute_script("location.hash = arguments[0]", number)
        wait_for_step(browser, number)
        marked = ".node.focus, .node.related"
        assert [
            element.text
            for element in browser.all(f"{marked}, .heading, main h2, #sentence")
            if not browser.is_in_sight(element)
        ] == []
        assert [int(row[0]) for row in rows_of(browser, marked)] == sorted(steps[number - 1].focus_nodes)


@on_each_screen
def test_a_large_array_shows_the_steps_slot_under_its_heading(browser, visit, size):
    source = "local t = { x = 1 } for i = 1, 700 do t[i] = i end return t"
    visit(source, f"#{len(inspect.record_steps(source).steps) - 1}", size)
    assert rows_of(browser, ".slot.focus") == [["700", "700"]]
    assert {browser.is_in_sight(element) for element in browser.all(".slot.focus, main h2")} == {True}


def test_folds_open_to_every_node(browser, visit):
    steps = inspect.record_steps(LARGE).steps
    visit(LARGE, f"#{max(number for number, step in enumerate(steps, 1) if step.kind == 'eviction')}")
    assert browser.all(".fold")
    for _ in range(8):
        for button in browser.all(".fold button")[:1]:
            button.click()
    assert [int(row[0]) for row in rows_of(browser)] == list(range(1024))


def test_next_rehash_lands_on_the_reason(browser, visit):
    source = "local t = { ('abc'):byte(1, 3) } t.x = 1 t.y = 2 return t"
    visit(source)
    sentences = []
    for _ in range(4):
        jump(browser, "rehash")
        sentences.append(browser.one("#sentence").text.split(",")[0])
    growth = "The constructor grows it to 3 array slots and 0 nodes."
    assert sentences == [growth, 'No node is free for "x"', 'No node is free for "y"', growth]


@on_each_screen
def test_the_terms_are_explained(browser, visit, size):
    visit(EVICTING, size=size)
    if size == PHONE:
        browser.one("#to-terms").click()
    terms = zip(browser.all("dt"), browser.all("dd"), strict=True)
    explained = {term.text for term, meaning in terms if meaning.text and browser.is_in_sight(meaning)}
    assert explained >= {"Main position", "lastfree", "Border"}
