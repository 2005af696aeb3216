from xml.etree import ElementTree

from cribbage_agents import evaluate
from cribbage_agents.arena import plots, report

EDGES = "e => [e.getBoundingClientRect().left, e.getBoundingClientRect().right]"


def test_the_report_fits_a_phone(browser):
    names = ["runs/2026-experiment_long/weights.safetensors", "", ""]
    results = evaluate("expert", "greedy", "pegging=random", games=20, task="deal", names=names)
    with browser.new_context(offline=True, viewport={"width": 390, "height": 800}) as context:
        page = context.new_page()
        page.set_content(report.to_html(results))
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.eval_on_selector_all(".scroll", "all => all.forEach(e => e.scrollLeft = 1000)")
        assert page.eval_on_selector(".scroll", "e => e.scrollLeft") > 0
        edges = page.eval_on_selector_all("img, th:first-child", f"all => all.map({EDGES})")
        assert len(edges) > 10
        assert all(0 <= left < right <= 390 for left, right in edges)
        clipped = "all => all.filter(e => e.scrollWidth > e.clientWidth).length"
        assert page.eval_on_selector_all(".name", clipped) == 0


def test_a_chinese_name_reaches_the_browser_as_text_and_fits_its_plot():
    names = ["张伟的机器人", "长" * 30 + "<&>"]
    results = evaluate("expert", "greedy", games=20, task="deal", names=names)
    picture = ElementTree.fromstring(plots.draw(results)[0].narrow)
    texts = [element.text for element in picture.iterfind(".//{*}text")]
    assert names[0] in texts
    assert "长" * 9 + "\u2026" in texts
