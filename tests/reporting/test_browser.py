import pytest


@pytest.fixture(scope="module")
def opened(browser, untidy_folder):
    """The page, unfolded, and what it asked for. Its own security policy must not be what saves it."""
    page = browser.new_context(bypass_csp=True, offline=True).new_page()
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    page.goto((untidy_folder / "report.html").as_uri())
    page.evaluate("document.querySelectorAll('details').forEach(one => one.open = true)")
    return page, requests


def test_the_page_asks_for_nothing_but_itself(opened):
    page, requests = opened
    assert requests == [page.url]


def test_users_text_is_shown_and_never_run(opened):
    page, _ = opened
    assert page.evaluate("window.ran") is None
    assert page.locator("script, img").count() == 0
    assert "<script>window.ran=1</script>" in page.locator("h1").inner_text()


def test_ids_are_unique_and_every_link_finds_its_own(opened):
    page, _ = opened
    ids = page.evaluate("[...document.querySelectorAll('[id]')].map(one => one.id)")
    links = page.evaluate(
        "[...document.querySelectorAll('a, use')].map(one => one.getAttribute('href') ?? one.href.baseVal)"
    )
    assert len(ids) == len(set(ids))
    assert {link.removeprefix("#") for link in links} <= set(ids)


def test_folded_parts_are_printed(browser, untidy_folder):
    page = browser.new_page()
    page.goto((untidy_folder / "report.html").as_uri())
    folded = page.locator("main details table").first
    assert not folded.is_visible()
    page.emulate_media(media="print")
    assert folded.evaluate("table => table.checkVisibility()")


@pytest.mark.parametrize(("media", "width"), [("screen", 1280), ("screen", 390), ("print", 688)])
def test_nothing_runs_off_the_side(opened, media, width):
    page, _ = opened
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= width
