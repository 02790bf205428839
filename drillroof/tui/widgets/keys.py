"""How a screen declares its keys, and the bar at the bottom that lists them."""

from textual.app import App
from textual.binding import Binding
from textual.content import Content

from drillroof.tui.widgets.prose import Wrapping, content
from drillroof.views.document import Span

# The first arrow of a pair stands for both.
_NAMES = {"enter": "enter", "up": "↑↓", "left": "←→", "shift+up": "shift+↑↓"}
_SHOWN_LAST = ("escape", "question_mark", "f1")


def key(
    keys: str,
    action: str,
    label: str = "",
    explanation: str = "",
    *,
    priority: bool = False,
    spare: bool = False,
) -> Binding:
    """A binding, with a label for the key bar and an explanation for the help.

    With no label it is not in the bar. A `spare` one is there only if that takes no more rows.
    """
    shown = bool(label) and not spare
    return Binding(keys, action, label, show=shown, priority=priority, tooltip=explanation)


def key_name(app: App[object], binding: Binding) -> str:
    """A key as the user sees it."""
    return _NAMES.get(binding.key) or app.get_key_display(binding)


class KeyBar(Wrapping):
    """The keys that work now. Unlike Textual's footer, it wraps and never cuts one off."""

    DEFAULT_CSS = "KeyBar { dock: bottom; height: auto; padding: 0 1; background: $panel; }"
    ALLOW_SELECT = False

    def __init__(self) -> None:
        super().__init__()
        self._keys: list[Binding] = []

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda _: self._update())
        self._update()

    def _update(self) -> None:
        by_action: dict[str, Binding] = {}
        labels = {""}
        for _, binding, _, _ in self.screen.active_bindings.values():
            # Textual's own hidden keys have a label too, but no explanation.
            if binding.show or (binding.tooltip and binding.description not in labels):
                labels.add(binding.description)
                by_action.setdefault(binding.action.removeprefix("app."), binding)
        keys = sorted(by_action.values(), key=lambda each: each.key in _SHOWN_LAST)
        if keys != self._keys:
            self._keys = keys
            self._lay_out_again()

    def _lay_out(self, width: int) -> list[Content]:
        labels = {each: self._label(each) for each in self._keys}

        def rows(keys: list[Binding]) -> list[list[Content]]:
            lines: list[list[Content]] = [[]]
            for label in (labels[each] for each in self._keys if each in keys):
                if sum(each.cell_length + 2 for each in lines[-1]) + label.cell_length > width:
                    lines.append([])
                lines[-1].append(label)
            return lines

        shown = [each for each in self._keys if each.show]
        for spare in (each for each in self._keys if not each.show):
            if len(rows([*shown, spare])) == len(rows(shown)):
                shown.append(spare)
        return [Content("  ").join(line) for line in rows(shown)]

    def _label(self, binding: Binding) -> Content:
        link = f"app.simulate_key('{binding.key}')"
        name = Span(key_name(self.app, binding), "accent", link)
        return content([name, Span(f" {binding.description}", link=link)])
