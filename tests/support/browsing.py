"""Reading and working a page that is open in Chromium."""

import json

import pytest

MARKUP = "</script><img src=x>&amp;"
PHONE = {"viewport": {"width": 390, "height": 720}, "has_touch": True, "is_mobile": True}
LANDSCAPE = PHONE | {"viewport": {"width": 720, "height": 390}}


def wait_for_drawing(page):
    """A page lays itself out for its size, and starts to take touches, only as a frame is drawn."""
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")


def resize(page, viewport):
    page.set_viewport_size(viewport)
    page.wait_for_function("height => innerHeight === height", arg=viewport["height"])
    wait_for_drawing(page)


def wait_for_board(page):
    """The scorekeeper draws it only once the storage is ready, which may be after the load."""
    page.wait_for_selector(".holes", state="attached")
    wait_for_drawing(page)


def reload(page):
    page.reload()
    wait_for_board(page)


def scores(page):
    return tuple(map(int, page.locator(".score").all_text_contents()))


def pegs(page, lane):
    """The holes under the front and the back peg, by where they are drawn."""
    drawn = (page.locator(f".peg.side-{lane}{which} .head") for which in (".front", ":not(.front)"))
    boxes = [peg.bounding_box() for peg in drawn]
    centres = [(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2) for box in boxes]
    places = holes(page, lane)
    return tuple(
        next(h for h, at in places.items() if at == pytest.approx(c, abs=1)) for c in centres
    )


def holes(page, lane):
    """Each hole's place on the screen, read from the drawing."""
    drawn = page.evaluate(  # As one string, which Playwright passes far faster than many numbers.
        """() => {
            const path = document.querySelector(".holes"), matrix = path.getScreenCTM();
            const places = [...path.getAttribute("d").matchAll(/M(.*?),(.*?)h/g)]
                .map(([, x, y]) => new DOMPoint(+x, +y).matrixTransform(matrix))
                .map(({x, y}) => [x, y]);
            return JSON.stringify([places, document.querySelectorAll(".peg.front").length]);
        }"""
    )
    places, lanes = json.loads(drawn)
    length = len(places) // lanes
    return dict(enumerate(map(tuple, places[lane * length :][:length]), -1))


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def swipe(page, start, end, ending="touchEnd"):
    touch = page.context.new_cdp_session(page)
    middle = [(a + b) / 2 for a, b in zip(start, end, strict=True)]
    for kind, (x, y) in (("touchStart", start), ("touchMove", middle), ("touchMove", end)):
        touch.send("Input.dispatchTouchEvent", {"type": kind, "touchPoints": [{"x": x, "y": y}]})
    touch.send("Input.dispatchTouchEvent", {"type": ending, "touchPoints": []})
    page.locator("#bubble").wait_for(state="hidden")


def fits(page):
    return page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]


def bottom(page, selector):
    """How far down the window the lowest of these elements reaches."""
    return page.locator(selector).evaluate_all(
        "all => Math.max(...all.map(one => one.getBoundingClientRect().bottom))"
    )
