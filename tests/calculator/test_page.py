import pandas as pd
import pytest

import sequela

PATIENT = {"age": "71", "bmi": "21.5", "sex": "male", "site": "larynx", "noise": "", "ward": "B"}


@pytest.fixture
def page(browser, server):
    page = browser.new_page(viewport={"width": 360, "height": 740})
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto(server)
    page.wait_for_selector("#fields input")
    yield page
    page.close()
    assert all(url.startswith(server) for url in requests)


def test_the_keyboard_alone_gets_what_predict_gives_at_a_phones_width(page, finished_run):
    for value in PATIENT.values():
        page.keyboard.press("Tab")
        page.keyboard.type(value)
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    page.wait_for_selector(".number")
    expected = sequela.predict(finished_run, pd.DataFrame([PATIENT])).iloc[0]

    shown = [
        f"{expected.fatigue_predicted:.3g}",
        f"{expected.relapse_predicted:.1%}",
        f"{expected.status_predicted:.1%}",
    ]
    assert page.locator(".number").all_inner_texts() == shown
    assert page.locator(".card:has(.person)").first.locator(".affected").count() == round(
        100 * expected.relapse_predicted
    )
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
    assert "research tool" in page.inner_text("header")


def test_a_bad_entry_is_explained_beside_its_field_as_text(page):
    page.get_by_label("bmi").fill("270")
    page.get_by_label("age").fill("<b>old</b>")
    page.get_by_role("button", name="Calculate").click()
    page.wait_for_selector("[aria-invalid=true]")

    assert "10 to 70" in page.locator("div:has(> #field-1) .problem").inner_text()
    assert "<b>old</b>" in page.locator("div:has(> #field-0) .problem").inner_text()
    assert page.locator(".number, b").count() == 0
    assert page.evaluate("document.activeElement.id") == "field-0"


def test_a_result_goes_as_soon_as_an_entry_changes(page):
    page.get_by_role("button", name="Calculate").click()
    page.wait_for_selector(".number")
    page.get_by_label("age").fill("40")
    assert page.locator(".number").count() == 0
