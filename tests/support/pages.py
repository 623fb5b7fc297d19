"""Opens a page in the `browser` fixture."""


def show(browser, page):
    """Opens the page, and checks that it needs nothing else and has no error."""
    browser.get(page.as_uri())
    assert browser.execute_script("return performance.getEntriesByType('resource').length") == 0
    assert browser.execute_script("return [...document.images].every(i => i.naturalWidth > 0)")
    assert browser.get_log("browser") == []
    return lambda selector: [
        e for e in browser.find_elements("css selector", selector) if e.is_displayed()
    ]
