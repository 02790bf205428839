"""Where a kernel is written: the task, the editor, and the checker's report."""

import os
import shlex
import subprocess
from collections.abc import Callable
from functools import partial

from textual.app import ComposeResult, SuspendNotSupported

from drillroof.bench.exercising import check_exercise
from drillroof.bench.inspecting import InspectedKernel
from drillroof.decks.steps.kernel import in_cards_words
from drillroof.errors import DrillroofError
from drillroof.study.practice import Practice
from drillroof.study.report import clock_text
from drillroof.tui.screens.inspect import InspectPage
from drillroof.tui.screens.job import JobPage
from drillroof.tui.widgets.editor import Editor
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.panel import Panel, Scroller, Split, TextPanel
from drillroof.tui.widgets.prose import Prose
from drillroof.views.document import GAP, Part, prose
from drillroof.views.exercise import checker_report, terms
from drillroof.views.practice import words_in_play
from drillroof.views.question import prompt, reading
from drillroof.waves.exercise import ExerciseReport

_POLL_S = 0.3
# Against the clock, what is written is handed in with this long left, in which to mark it.
_LAST_MOMENT_S = 6


# These keys come before the text area's own.
_key = partial(key, priority=True)


class EditorPage(JobPage):
    """A practice's kernel step. It ends by calling `then` with the source, or with None to stop."""

    ABOUT = (
        "Write the kernel alone, in HIP or CUDA: the launch is done for you. A check runs it lane "
        "by lane, at tiny and ragged sizes first, and then judges the goals. Check as often as you "
        "like. Only what you hand in is marked, so to give up, hand it in as it is."
    )
    DEFAULT_CSS = """
    EditorPage {
        & #task { height: 2fr; }
        & #report { max-height: 35%; }
        &.-wide Split > .side { width: 52; }
        &.-narrow Split.-stacks > .side { height: auto; max-height: 55%; }
        &.-narrow #task, &.-narrow #task > Scroller { height: auto; max-height: 100%; }
        &.-narrow #words, &.-narrow Split.-open #report { display: none; }
    }
    """
    BINDINGS = [
        _key("ctrl+s", "check", "Check", "Run it, and see what is wrong"),
        _key("ctrl+d", "hand_in", "Hand in", "Finish, and be marked on what is written"),
        _key("ctrl+t", "hint", "Hint", "Get the next hint; the exercise will come back sooner"),
        _key("ctrl+g", "task", "Task", "Show or hide the task"),
        _key("ctrl+o", "own_editor", "$EDITOR", "Write in your own editor, and check on return"),
        _key("f2", "counts", "Counts", "See each line's counts, once it is correct", spare=True),
        _key(
            "ctrl+r", "restart", "Restart", "Go back to the starter; ctrl+z undoes that", spare=True
        ),
        _key("ctrl+n", "scroll", "More", "Scroll the task and the report"),
        _key("f1", "app.help", "Help", "Explain this screen"),
        _key("escape", "back", "Stop", "Stop here; the draft is saved"),
    ]

    def __init__(self, practice: Practice, then: Callable[[str | None], None]) -> None:
        attempt, posed = practice.attempt, practice.current
        assert attempt and posed and posed.step.coding and practice.draft
        coding = posed.step.coding
        self._heading = attempt.question.title if practice.shows_marks else practice.title
        super().__init__(self._heading)
        self._practice, self._then, self._draft = practice, then, practice.draft
        # The file's name is kept off the screen, since it can name the bug that is to be found.
        self.ABOUT += (
            f"\n\nYour draft is saved as you type, in `{self._draft.path}`. If you save that file "
            "from another editor, it is checked here."
        )
        self._exercise, self._form = coding.exercise(), coding.title
        self._brief: list[Part] = [
            *(*prompt(attempt.question.prompt, attempt.question.code), GAP, *reading(posed)),
            *(*prose(posed.ask, "strong"), *terms(coding, practice.card)),
        ]
        self._editor, self._said = Editor(), Prose()
        self._task_panel = TextPanel("Task", self._brief, takes_focus=False, id="task")
        self._scroller = Scroller(self.job, self._said, can_focus=False)
        source = Panel("Your kernel", self._editor, note="saved as you type")
        report = Panel("Checker", self._scroller, fit=True, id="report")
        side = [self._task_panel]
        if words := words_in_play(practice, posed):
            side.append(
                TextPanel("Words", words, takes_focus=False, id="words").add_class("if-tall")
            )
        self._split = Split([source, report], side, stacks=True)
        # What the draft's file and the editor held when they last agreed.
        self._on_disk = self._saved = ""
        self._checked = self._warned = ""
        self._report: ExerciseReport | None = None
        self._offered: str | None = None
        self._hints: list[str] = []
        self._has_left = False

    def body(self) -> ComposeResult:
        yield self._split

    def on_mount(self) -> None:
        self._sync()
        self._saved = ""  # The starter is saved too, for another editor to open.
        self._editor.history.clear()
        rows = enumerate(self._editor.text.split("\n"))
        self._editor.go_to(next((row for row, line in rows if "TODO" in line), 0))
        self._editor.focus()
        self._split.show_side()
        self._said.show(prose("`ctrl+s` checks it, as often as you like.", "muted"))
        self.set_interval(_POLL_S, self._tick)
        self._tick()

    def on_unmount(self) -> None:
        if not self._has_left:
            self._sync()

    def _tick(self) -> None:
        practice, left_s = self._practice, self._practice.seconds_left
        clock = clock_text(practice.question_seconds if left_s is None else left_s)
        self.title_bar.show(
            self._heading, f"{self._form} · {clock}{' left' * (left_s is not None)}"
        )
        if self._has_left:
            return
        self.refresh_bindings()  # What can be scrolled is known only after a layout.
        if self._sync():
            self.action_check()
        if left_s is not None and left_s < _LAST_MOMENT_S and self.is_active:
            self._leave(self._editor.text)

    def _sync(self) -> bool:
        """Save what was typed, or else load what another editor saved. True for the latter."""
        typed, trouble, is_loaded = self._editor.text, "", False
        is_edited = typed != self._saved
        try:
            if is_edited:
                self._draft.write(typed)
                self._on_disk = self._saved = typed
            elif is_loaded := (text := self._draft.read()) != self._on_disk:
                self._editor.put(text)
                self._on_disk, self._saved = text, self._editor.text
        except DrillroofError as error:
            trouble = str(error) + ("" if is_edited else " Or press ctrl+r to start again.")
        self.warn([trouble] if trouble not in ("", self._warned) else [])
        # A key would write over a file that could not be read.
        self._warned, self._editor.read_only = trouble, bool(trouble) and not is_edited
        return is_loaded

    def action_check(self, then: Callable[[], None] = lambda: None) -> None:
        text = self._editor.text

        def done(report: ExerciseReport) -> None:
            self._report, self._checked = report, text
            ready = prose("`ctrl+d` hands it in.", "strong") if report.fast else []
            self._said.show([*ready, *checker_report(report, self._exercise)])
            self._scroller.scroll_home(animate=False)
            notes = in_cards_words(report).by_line
            self._editor.annotate(notes if text == self._editor.text else {})
            then()

        self._split.show_side(False)
        self._said.show(())
        work = partial(check_exercise, self._exercise, text, self._practice.card)
        self.job.start(work, done, lambda reason: self._said.show(prose(reason, "bad")))

    def action_hand_in(self) -> None:
        """What does not pass takes a second press, so that nobody gives up by accident."""
        text = self._editor.text

        def checked() -> None:
            if self._report and self._report.fast and self.is_active:
                self._leave(text)
            else:
                self._offered = text
                self.notify("It does not pass. Press ctrl+d again to hand it in as it is.")

        if text == self._offered:
            self._leave(text)
        else:
            self.action_check(checked)

    def action_hint(self) -> None:
        if (hint := self._practice.hint()) not in self._hints:
            self._hints.append(hint)
        hints = [part for each in self._hints for part in prose(each, "warn")]
        self._task_panel.show([*self._brief, GAP, *hints])
        self._split.show_side()
        self.call_after_refresh(self._task_panel.scroller.scroll_end, animate=False)

    def action_task(self) -> None:
        self._split.toggle()

    def action_scroll(self) -> None:
        self._task_panel.scroller.read_on()
        self._scroller.read_on()

    def action_restart(self) -> None:
        self._editor.put(self._draft.starter)

    def action_counts(self) -> None:
        if self._report and (found := self._report.found):
            where = (self._draft.path, self._checked, self._practice.card)
            self.app.push_screen(
                InspectPage(InspectedKernel(*where, self._exercise.counted.words, found))
            )

    def action_own_editor(self) -> None:
        command = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
        self._sync()
        failure = None
        try:
            with self.app.suspend():
                try:
                    words = shlex.split(command, posix=os.name == "posix")
                    subprocess.run([*words, self._draft.path], check=False)
                except (OSError, ValueError) as error:
                    failure = error
        except SuspendNotSupported:
            failure = OSError("this terminal cannot be handed over")
        if failure:
            self.warn([f'"{command}" did not start: {failure}. Set EDITOR, or open the draft.'])

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        scrollers = (self._task_panel.scroller, self._scroller)
        return {
            "hint": self._practice.gives_hints,
            "counts": self._practice.gives_hints,
            "task": not self.is_wide,
            "scroll": any(each.max_scroll_y and each.region for each in scrollers),
        }.get(action, True)

    def leave(self) -> None:
        self._leave(None)

    def _leave(self, text: str | None) -> None:
        self._sync()
        self._has_left = True
        self.app.pop_screen()
        self._then(text)
