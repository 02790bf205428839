"""The app shows the same reports as plain text and Markdown do."""

from drillroof.tui.screens.report import ReportPage
from drillroof.tui.widgets.prose import Prose
from drillroof.views.sitting import save_debrief

DECK = """format = 1
id = "mine"
title = "Mine"

[[drill]]
id = "fails"
title = "Fails later"
prompt = "Take n = {n}."
given = { n = 4 }
step = [
  { kind = "quantity", id = "first", ask = "What is n?", answer = "n" },
  { kind = "quantity", id = "second", ask = "And then?", answer = "1/(n-4)" },
]
"""


def whole_page(user):
    lines = (line.plain for each in user.app.screen.query(Prose) for line in each.lines(200))
    return " ".join(" ".join(lines).split())


async def test_a_summary_survives_a_later_step_that_fails(launch, home):
    (home / "drills" / "mine.toml").write_text(DECK)
    async with launch("mine") as user:
        await user.answer("4")
        await user.press("enter")
        await user.sees("1 of 1 step right")
        assert "The rest cannot be worked" in whole_page(user)


async def test_a_debrief_has_model_answers_and_the_scaffold_s_working(launch):
    async with launch() as user:
        study = user.app.study
        practice = study.mock(15, seed=1)
        while practice.next():
            while practice.request:
                practice.skip()
        user.app.push_screen(ReportPage(practice.finish()))
        await user.sees("Debrief")
        page, report = "", practice.finish()
        for _ in report.questions:
            page += whole_page(user)
            await user.press("down")
    saved = save_debrief(report).read_text(encoding="utf-8")
    attempts = [played.attempt for played in report.questions]
    steps = [attempt.pose(step) for attempt in attempts for step in attempt.question.drill.steps]
    scaffolds = [posed for posed in steps if posed.step.scaffold]
    models = [posed for posed in steps if posed.model]
    assert scaffolds and models
    for text in page, saved:
        assert text.count("Model answer:") == len(models)
        assert text.count("Not asked.") == len(scaffolds)
        assert "not answered" not in text
    assert all(" ".join(posed.why.replace("`", "").split()) in page for posed in scaffolds)
