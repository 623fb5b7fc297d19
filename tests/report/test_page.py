import numpy as np
from PIL import Image

from clevr_change import write_report
from tests.support.files import IMAGES, editing, load, record_path, save
from tests.support.pages import show


def test_the_page_that_render_leaves(browser, rendered):
    from selenium.webdriver.support.select import Select

    visible = show(browser, rendered / "report.html")
    assert visible("#verdict")[0].text.startswith("OK: 10 samples")
    assert visible("#counts tr")[1].text == "Pairs 10 2 2 2 2 2 20"
    assert visible("#counts tr")[4].text.endswith("493,735")
    assert (len(visible(".chart")), len(visible("article"))) == (3, 10)

    Select(visible("[name=type]")[0]).select_by_visible_text("add")
    assert [e.text[:6] for e in visible("article h3")] == ["000002", "000007"]
    assert load(record_path(rendered, 2))["captions"]["change"][0] in visible("article")[0].text
    assert (len(visible(".box")), len(visible(".mask")), len(visible(".twin"))) == (2, 0, 0)
    for name in ("boxes", "masks"):
        visible(f"[name={name}]")[0].click()
    assert (len(visible(".box")), len(visible(".mask"))) == (0, 6)
    visible("[name=flicker]")[0].click()
    assert browser.execute_script("return document.getAnimations().length") == 4

    Select(visible("[name=type]")[0]).select_by_visible_text("all")
    Select(visible("[name=split]")[0]).select_by_visible_text("test")
    assert [int(e.text[:6]) for e in visible("article h3")] == load(rendered / "splits.json")[
        "test"
    ]
    Select(visible("[name=split]")[0]).select_by_visible_text("all")
    Select(visible("[name=difficulty]")[0]).select_by_visible_text("hard")
    ious = load(rendered / "change_captions_by_IOU.json")
    assert {int(e.text[:6]) for e in visible("article h3")} == set(
        map(int, sorted(ious, key=ious.get)[:3])
    )


def test_a_plan_is_sketched_and_outside_text_stays_text(browser, five_copy):
    attack = "</summary><script>document.title = 'run'</script><img src=x>"
    with editing(record_path(five_copy, 0)) as record:
        record["captions"]["change"][0] = attack
    visible = show(browser, write_report(five_copy.rename(five_copy.with_name("<b>x"))))
    assert (browser.title, visible("h1")[0].text) == ("<b>x: clevr-change report", "<b>x")
    assert visible("#verdict")[0].text.startswith("FAILED")
    assert attack in visible(".finding")[0].text
    assert attack in visible("article")[0].text
    assert "sketch" in visible("article h3")[0].text


def test_the_page_opens_with_the_verdict_any_findings_and_the_gallery(browser, rendered_copy):
    def on_the_first_screen(element):
        return element.location["y"] + 40 < browser.execute_script("return innerHeight")

    visible = show(browser, write_report(rendered_copy))
    assert [e.text for e in visible("h2")][:2] == ["Gallery", "Checks"]
    assert all(on_the_first_screen(visible(name)[0]) for name in ("#verdict", "article img"))
    record_path(rendered_copy, 3).unlink()
    visible = show(browser, write_report(rendered_copy))
    assert [e.text for e in visible("h2")][:2] == ["Findings", "Gallery"]
    assert on_the_first_screen(visible(".finding")[0])
    links = [e.get_attribute("href").partition("#")[2] for e in visible("nav a")]
    assert links == [e.get_attribute("id") for e in visible("section")]


def test_the_release(browser, any_release, tmp_path):
    release, figures = any_release
    visible = show(browser, write_report(release, to=tmp_path / "elsewhere.html"))
    assert visible("#verdict")[0].text.startswith(f"OK: {figures.samples:,} samples")
    assert "no pictures" in visible("#gallery")[0].text


def test_the_size_limit_holds_for_pictures_that_do_not_compress(tmp_path):
    noise = np.random.default_rng(0).integers(0, 256, (3, 480, 480, 3), dtype=np.uint8)
    for content, pattern in zip(noise, IMAGES.values(), strict=True):
        (first := tmp_path / pattern.format(0)).parent.mkdir()
        Image.fromarray(content).save(first)
        for index in range(1, 40):
            (tmp_path / pattern.format(index)).hardlink_to(first)
    types = ["color", "material", "add", "drop", "move"]
    save(
        tmp_path / "type_mapping.json",
        {t: [f"{i:06d}.png" for i in range(k, 40, 5)] for k, t in enumerate(types)},
    )
    assert 9e6 < write_report(tmp_path).stat().st_size < 15e6
