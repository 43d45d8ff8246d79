#!/usr/bin/env python3
"""Opens the overview's page in Chromium: on a desk and a phone, light and dark, and in print.

usage: overview_in_chromium.py FELUCCA ACCESS_LOG [FOLDER_FOR_PICTURES]
"""

import gzip
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import Page, expect, sync_playwright

MARKUP = "/<img/src=x/onerror=document.title=1><script>document.title=1</script>"


def write_page(folder: Path) -> Path:
    """Of the log, and of many more requests for a missing page whose name is markup."""
    data = Path(sys.argv[2]).read_bytes()
    lines = (gzip.decompress(data) if sys.argv[2].endswith(".gz") else data).decode().splitlines()
    stamp = lines[-1].split("[")[1].split("]")[0]
    lines += [f'192.0.2.{host} - - [{stamp}] "GET {MARKUP} HTTP/1.1" 404 1 "-" "Mozilla/5.0"' for host in range(250)]
    log = folder / "access.log"
    log.write_text("\n".join(lines) + "\n")
    subprocess.run([sys.argv[1], "overview", log, "--no-cache", "-o", folder / "overview.html"], check=True)
    return folder / "overview.html"


def check_layout(page: Page) -> None:
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), "the page scrolls sideways"
    for chart in page.locator(".chart:visible").all():
        picture = chart.locator(".plot > svg:visible")
        expect(picture).to_have_count(1)
        scale = picture.evaluate("svg => svg.getBoundingClientRect().width / svg.viewBox.baseVal.width")
        assert scale > 0.75, f"a chart's text is shrunk to {scale:.0%}"
        fill = picture.locator("rect").first.evaluate("rect => getComputedStyle(rect).fill")
        assert fill == chart.evaluate("chart => getComputedStyle(chart.closest('.card')).backgroundColor")


def check_pointer(page: Page, is_phone: bool) -> None:
    point = page.locator("[data-cell=visitors] .plot:visible .hover").nth(1)
    point.tap() if is_phone else point.hover()
    expect(point.locator(".tip")).to_be_in_viewport(ratio=1)
    expect(point.locator(".tip")).to_contain_text("Visitors: ")
    expect(page.locator("[data-cell=entry_pages]")).to_be_hidden()
    page.get_by_text("Entry pages").first.click()
    expect(page.locator("[data-cell=entry_pages]")).to_be_visible()
    expect(page.locator("[data-cell=pages]")).to_be_hidden()


def main() -> None:
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as playwright:
        pictures = Path(sys.argv[3] if len(sys.argv) > 3 else folder)
        address = write_page(Path(folder)).as_uri()
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for width, scheme in [(1280, "light"), (1280, "dark"), (820, "light"), (375, "light"), (375, "dark")]:
            is_phone = width < 400
            page = browser.new_page(viewport={"width": width, "height": 720}, color_scheme=scheme, has_touch=is_phone)
            requests: list[str] = []
            page.on("request", lambda request, seen=requests: seen.append(request.url))
            page.goto(address)
            expect(page.locator("[data-cell=missing] bdi").first).to_have_text(MARKUP)
            assert page.title() == "access.log" and page.locator("script, img").count() == 0
            check_layout(page)
            check_pointer(page, is_phone)
            page.screenshot(path=pictures / f"{width}-{scheme}.png", full_page=True)
            assert requests == [address], requests

        page.set_viewport_size({"width": 720, "height": 1000})
        page.emulate_media(media="print")
        expect(page.locator(".tile:visible")).to_have_count(page.locator(".tile").count())
        expect(page.locator("body")).to_have_css("background-color", "rgb(255, 255, 255)")
        page.screenshot(path=pictures / "print.png", full_page=True)
        page.pdf(path=pictures / "print.pdf", format="A4")
    print("the page passed")


if __name__ == "__main__":
    main()
