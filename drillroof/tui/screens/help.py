"""What the screen below is for, and every key that works on it."""

from textual.binding import ActiveBinding

from drillroof.tui.screens.page import Page
from drillroof.tui.screens.reader import Reader
from drillroof.tui.widgets.keys import key_name
from drillroof.views.document import GAP, Heading, Span, Table, prose


class Help(Reader):
    """A screen's keys and purpose. It is made from the bindings, so it cannot fall behind."""

    def __init__(self, page: Page) -> None:
        keys: dict[str, str] = {}
        for _, binding, _, tooltip in sorted(page.active_bindings.values(), key=_from_the_app):
            if tooltip:
                keys.setdefault(tooltip.rstrip("."), key_name(page.app, binding))
        rows = [(Span(key, "accent"), tooltip) for tooltip, key in keys.items()]
        about = [Heading("About this screen", ruled=True), *prose(page.ABOUT)]
        table = Table(rows, headed=False, right=(0,), wraps=1)
        super().__init__("Help", [table, GAP, *about] if page.ABOUT else [table])


def _from_the_app(active: ActiveBinding) -> bool:
    return active.node is active.node.app
