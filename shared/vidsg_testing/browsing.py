"""What browser tests do on a Playwright page."""

from itertools import combinations

from playwright.sync_api import expect


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def press(page, name):
    button(page, name).first.click()


def confirm(page, name="Save"):
    """Submits the open dialog, and waits until that has succeeded."""
    press(page.get_by_role("dialog"), name)
    expect(page.get_by_role("dialog")).to_have_count(0)


def choose(page, label, option):
    page.get_by_role("combobox", name=label).select_option(option)


def drop(page, *paths):
    page.locator("input[type=file]").set_input_files(paths)


def wait_for_picture(page, timeout_ms=None):
    page.locator(".screen:not(:has(.status))").wait_for(timeout=timeout_ms)


def seek(page, time_s):
    page.get_by_role("slider", name="Time", exact=True).fill(f"{time_s:g}")


def video_time_s(page):
    return page.locator("video").evaluate("video => video.currentTime")


def drag(page, element, start, end):
    """Between two points, given as fractions of the element."""
    element.scroll_into_view_if_needed()
    area = element.bounding_box()
    for (x, y), action in ((start, page.mouse.down), (end, page.mouse.up)):
        page.mouse.move(area["x"] + x * area["width"], area["y"] + y * area["height"], steps=3)
        action()


def overlapping(elements):
    """The pairs of shown elements that cover part of one another."""
    rects = elements.evaluate_all("all => all.map(element => element.getBoundingClientRect().toJSON())")
    sides = (("left", "right"), ("top", "bottom"))
    return [
        (a, b)
        for a, b in combinations(rects, 2)
        if all(max(a[low], b[low]) < min(a[high], b[high]) - 0.5 for low, high in sides)
    ]
