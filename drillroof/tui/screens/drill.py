"""Questions, one step at a time. Every rule is the practice loop's; this only shows it."""

import threading
from collections.abc import Callable
from dataclasses import replace

from textual.app import ComposeResult
from textual.containers import HorizontalGroup
from textual.widgets import Input

from drillroof.bench.child import OnProgress
from drillroof.bench.workbench import DrillRunner
from drillroof.chart.roofline import Roofline
from drillroof.decks.attempt import Ask, Attempt, Outcome, Posed, Run, Show
from drillroof.decks.steps.point import write_point
from drillroof.expr.syntax import ExprError
from drillroof.study.practice import Practice
from drillroof.study.report import clock_text
from drillroof.tui.screens.deck import notes_page
from drillroof.tui.screens.job import JobPage
from drillroof.tui.screens.page import WORDS_KEY
from drillroof.tui.screens.reader import ChartPage, Reader
from drillroof.tui.screens.report import ReportPage
from drillroof.tui.widgets.answer_box import AnswerBox
from drillroof.tui.widgets.chart_view import ChartView
from drillroof.tui.widgets.keys import key
from drillroof.tui.widgets.menu import Pause
from drillroof.tui.widgets.panel import side_key
from drillroof.tui.widgets.paper import Paper
from drillroof.tui.widgets.speech import Speech
from drillroof.views.document import GAP, Part, Span, bar, prose
from drillroof.views.lessons import answered, lesson_end
from drillroof.views.practice import sitting_bar, so_far

_TICK_S = 0.5
_WHICH_POINTS = "Which of these did you say? This is self-marked."


class DrillPage(JobPage):
    """The screen that serves a practice's requests: take an answer, wait for Enter, run a job."""

    AUTO_FOCUS = ""
    DEFAULT_CSS = "DrillPage #answer AnswerBox { width: 2fr; }"
    ABOUT = (
        "Answer as you would on a whiteboard: `2*4096^3`, `138 MB / 4 TB/s`, `1/6`, `2MNK`. The "
        "line under your answer shows how it is read, and what cannot be read costs nothing. "
        "Estimates and mocks want one number, worked in your head.\n\n"
        "✓ is right and ✗ is wrong. ≈ follows soundly from an earlier wrong answer, so it costs "
        "no more. ◆ is self-marked."
    )
    BINDINGS = [
        key(
            "left", "turn(-1, False)", "Turn", "Turn the knob; if typing, hold shift", priority=True
        ),
        key("right", "turn(1, False)", priority=True),
        key("shift+left", "turn(-1, True)", priority=True),
        key("shift+right", "turn(1, True)", priority=True),
        key("ctrl+o", "next_knob", "Other knob", "Take hold of the picture's next knob"),
        replace(WORDS_KEY, show=True),
        key("ctrl+t", "hint", "Hint", "Get a hint; the drill will come back sooner"),
        key("ctrl+n", "notes", "Notes", "Read this deck's notes", spare=True),
        key("ctrl+g", "chart", "Chart", "See the latest chart on the whole screen", spare=True),
        key("ctrl+f", "read_all", "Full", "Read the full question so far", priority=True),
        key("ctrl+s", "skip", "Skip", "Give up on this step and see its answer"),
        key("shift+up,up,pageup", "scroll(-3)", "", "Scroll"),
        key("down,shift+down,pagedown", "scroll(3)"),
        replace(side_key("Aids"), show=False),
        key("escape", "back", "Stop", "Stop here; every answer so far is saved"),
    ]

    def __init__(self, practice: Practice) -> None:
        super().__init__(practice.title, findings_shown=8)
        self._practice = practice
        self._box, self._pause, self._speech = AnswerBox(), Pause(), Speech()
        answer = HorizontalGroup(self._speech, self._box, id="answer")
        self._paper = Paper(practice, answer, self._pause, self.job)
        self._ask: list[Part] = []
        self._then: Callable[[], object] | None = None
        self._cue_until_s, self._is_asking = 0.0, False

    @property
    def _attempt(self) -> Attempt | None:
        return self._practice.attempt

    def body(self) -> ComposeResult:
        yield self._paper

    def on_mount(self) -> None:
        self.set_interval(_TICK_S, self._tick)
        self.call_after_refresh(self._next_question)

    def on_unmount(self) -> None:
        self._practice.finish()

    def _next_question(self) -> None:
        has_next = self._practice.next()
        self.warn(self._practice.take_notices())
        if has_next:
            self._serve()
        else:
            self._show_report()

    def _show_report(self) -> None:
        """Device work can end the practice while help is open above it."""
        if self.is_active:
            self.app.switch_screen(ReportPage(self._practice.finish()))
        else:
            self.set_timer(_TICK_S, self._show_report)

    def _serve(self) -> None:
        match self._practice.request:
            case None:
                self._next_question()
            case Show(posed, cue):
                self._show(prose(posed.ask, "strong"), posed.chart, posed)
                self._offer(cue.button, self._proceed)
                if posed.model:
                    self._speech.listen()
                self._cue_until_s = cue.seconds and self._practice.question_seconds + cue.seconds
            case Ask(_, form) if form.way == "source":
                self._write_kernel()
            case Ask(posed) as marks if posed.model and not self._has_room_for_model(posed):
                self._show(_model_answer(posed), None, posed)
                self._offer("Mark yourself against it", lambda: self._take_answer(marks))
            case Ask() as request:
                self._take_answer(request)
            case Run() as request:
                self._run(request)
        self._tick()

    def _has_room_for_model(self, spoken: Posed) -> bool:
        return self._paper.has_room_for(spoken, *_model_answer(spoken), *prose(spoken.said))

    def _is_comment_crowded(self) -> bool:
        """Whether the next step would push the comment on the last mark out of sight."""
        posed, steps = self._practice.current, so_far(self._practice)
        has_comment = steps and steps[-1] != so_far(self._practice, len(steps))[-1]
        return bool(posed and has_comment and not self._paper.has_room_for(posed, *steps[-1]))

    def _proceed(self) -> None:
        self._reply(lambda: self._practice.proceed(self._speech.text))

    def _reply(self, reply: Callable[[], object]) -> None:
        """Pass a reply to the practice. The step may need more, or be over."""
        before = self._practice.current
        reply()
        after = self._practice.current
        if before and after and before.step is after.step:
            self._serve()
        else:
            self._step_over()

    def _take_answer(self, request: Ask) -> None:
        assert self._attempt
        posed = request.posed
        ask = prose(_WHICH_POINTS if posed.model else posed.ask, "strong")
        ask = [*_model_answer(posed), GAP, *ask] if posed.model else ask
        keeps_chart = self.is_wide and not self._practice.lesson and not posed.picture
        self._show(ask, posed.chart or (self._latest_chart() if keeps_chart else None), posed)
        self._box.display = True
        self._speech.quote(posed.said)
        self._box.ask(request, self._attempt)

    def _write_kernel(self) -> None:
        from drillroof.tui.screens.editor import EditorPage  # The text area is slow to import.

        def written(text: str | None) -> None:
            if text is None:
                self.action_back()
            else:
                self._reply(lambda: self._practice.answer(text))

        self._show([])
        self.app.push_screen(EditorPage(self._practice, written))

    def _show_solution(self, kernel: Outcome) -> None:
        from drillroof.tui.screens.code import SolutionPage

        self._offer_next()
        self.app.push_screen(SolutionPage(kernel))

    def _offer_next(self) -> None:
        last = self._practice.position == self._practice.total
        self._offer("Finish" if last else "Next question", self._next_question)

    def _step_over(self) -> None:
        self.warn(self._practice.take_notices())
        outcomes = self._attempt.outcomes if self._attempt and self._practice.shows_marks else []
        outcome = outcomes[-1] if outcomes else None
        explains = bool(outcome and outcome.picture and not outcome.posed.step.only_shows)
        chart = outcome.chart if outcome and not explains else None
        if outcome and self._practice.lesson:
            self._show_lesson_mark(outcome)
        elif outcomes and not self._practice.current:
            keeps_chart = self.is_wide and not explains
            self._show([], self._latest_chart() if keeps_chart else chart, outcome)
            if kernel := next((each for each in outcomes if each.posed.source), None):
                self._offer("See the model solution", lambda: self._show_solution(kernel))
            else:
                self._offer_next()
        elif explains or (chart and not self.is_wide) or self._is_comment_crowded():
            self._show([], chart, outcome)
            self._offer("Next step", self._serve)
        else:
            self._serve()

    def _show_lesson_mark(self, outcome: Outcome) -> None:
        """A lesson stays on each answer, so that the user sees what it did to the picture."""
        go_on = self._serve if self._practice.current else self._end_lesson
        if outcome.posed.step.only_shows:
            go_on()
        else:
            self._show(list(answered(outcome)), None, outcome)
            self._offer("Go on", go_on)

    def _end_lesson(self) -> None:
        practice, progress = self._practice, self.study.progress()
        assert practice.lesson
        self._show(list(lesson_end(practice.lesson, progress)))
        if practice.total > 1:
            self._offer("Go on", self._next_question)
        elif upcoming := progress.next_lesson:
            page = DrillPage(self.study.chosen([upcoming]))
            self._offer("Start it, or press esc to stop here", lambda: self.app.switch_screen(page))
        else:
            self._offer("Finish", self.app.pop_screen)

    def _run(self, request: Run) -> None:
        def work(*, on_progress: OnProgress, cancel: threading.Event) -> object:
            return request.job(
                DrillRunner(self.drillroof.device, on_progress, cancel, self._practice.card)
            )

        self.set_focus(None)
        if request.says:
            self._show(prose(request.says))
        else:
            self._show(self._ask, self._paper.chart, self._practice.current)
        self.job.start(
            work,
            lambda result: self._reply(lambda: self._practice.ran(result)),
            lambda reason: self._reply(lambda: self._practice.run_failed(reason)),
        )

    def _show(
        self, ask: list[Part], chart: Roofline | None = None, about: Posed | Outcome | None = None
    ) -> None:
        """Redraw, with nothing yet taking the keys."""
        self._ask, self._then, self._cue_until_s = ask, None, 0.0
        self._is_asking = isinstance(about, Posed)
        self._box.display = self._pause.display = False
        self._speech.quote("")
        self._paper.show(ask, chart, about)
        self._show_status()
        self.refresh_bindings()

    def _offer(self, text: str, then: Callable[[], object]) -> None:
        self._then = then
        self._pause.offer(text)

    def _latest_chart(self) -> Roofline | None:
        if not self._attempt:
            return None
        outcomes = self._attempt.outcomes if self._practice.shows_marks else []
        return next((o.chart for o in reversed(outcomes) if o.chart), self._attempt.question.chart)

    def _show_status(self) -> None:
        practice, left_s = self._practice, self._practice.seconds_left
        clock = (
            clock_text(practice.question_seconds)
            if left_s is None
            else f"{clock_text(left_s)} left"
        )
        self._paper.clock.update(clock_text(left_s or 0))
        estimates = "estimates · " * practice.estimate
        status = Span(f"  {estimates}{practice.position} of {practice.total} · {clock}", "muted")
        status = Span("  the clock has stopped", "muted") if practice.is_marking else status
        done = sitting_bar(practice, self.size.width // 4)
        title = practice.title
        if practice.lesson and self._attempt and practice.total == 1:
            title = "Lesson"
            screens = len(self._attempt.steps)
            done, status = bar(len(self._attempt.outcomes) / screens, screens), Span("")
        self.title_bar.show(title, [done, status])

    def _tick(self) -> None:
        practice, left_s = self._practice, self._practice.seconds_left
        self._show_status()
        if not self.is_active or not self._attempt:
            return
        request = practice.request
        if left_s == 0:
            self.job.cancel()
            self._next_question()
        elif self._cue_until_s and isinstance(request, Show):
            to_go_s = self._cue_until_s - practice.question_seconds
            # Typing is slower than speech, so it is not cut off.
            if self._speech.text:
                self._pause.say(request.cue.button)
            elif to_go_s > 0:
                self._pause.say(f"{request.cue.button} ({clock_text(to_go_s)} left)")
            else:
                self.on_pause_pressed()

    def on_input_submitted(self, event: Input.Submitted) -> None:
        if not event.value.strip():
            self._box.remind()
            return
        try:
            if self._attempt and self._practice.current:
                self._attempt.echo(event.value)
        except ExprError as error:
            self._box.refuse(str(error))
        else:
            self._reply(lambda: self._practice.answer(event.value))

    def on_pause_pressed(self) -> None:
        if self._then:
            self._then()

    def on_answer_box_cursor_moved(self, event: AnswerBox.CursorMoved) -> None:
        if self._box.display:
            self._paper.show_cursor(event.point)

    def on_chart_view_clicked(self, event: ChartView.Clicked) -> None:
        if self._box.display and self._box.is_on_chart:
            self._box.write(write_point(event.point))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        posed = self._practice.current
        asking = bool(posed) and self._is_asking and not self.job.busy
        is_drill, knobs = not self._practice.lesson, self._paper.knobs
        return {
            "turn": bool(knobs) and (True in parameters[1:] or not self._box.needs_arrows),
            "read_all": self._paper.is_cut_short,
            "next_knob": len(knobs) > 1,
            "hint": asking and self._practice.gives_hints and bool(posed and posed.hint),
            "skip": asking and bool(posed and not posed.step.only_shows),
            "notes": is_drill and bool(self._attempt) and self._practice.gives_hints,
            "chart": is_drill and self._latest_chart() is not None,
        }.get(action, True)

    def action_turn(self, by: int, _while_typing: bool) -> None:
        self._paper.turn(by)

    def action_next_knob(self) -> None:
        self._paper.take_next_knob()

    def action_hint(self) -> None:
        self._paper.show_ask([*self._ask, *prose(f"Hint: {self._practice.hint()}", "warn")])

    def action_skip(self) -> None:
        self._reply(self._practice.skip)

    def action_notes(self) -> None:
        assert self._attempt
        self.app.push_screen(notes_page(self._attempt.question.entry.deck))

    def action_read_all(self) -> None:
        self.app.push_screen(Reader("The question so far", self._paper.whole_text()))

    def action_chart(self) -> None:
        if chart := self._latest_chart():
            self.app.push_screen(ChartPage("Chart", chart))

    def action_scroll(self, rows: int) -> None:
        self._paper.sheet.scroll_relative(y=rows, animate=False)

    def action_back(self) -> None:
        if self.job.busy and self._attempt:
            self.job.cancel()
            self._reply(self._practice.cancel_run)
        elif not self._practice.is_marking and self._practice.stop():
            self._serve()
        elif self._practice.finish().is_debrief:
            self._show_report()
        else:
            self.app.pop_screen()


def _model_answer(spoken: Posed) -> list[Part]:
    return prose(f"A model answer: {spoken.model}")
