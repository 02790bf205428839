"""Reports. Each is one module that builds a document, which any face can print.

`document.py` has the parts of a document. They are printed by `cli.output.show` as text, by
`tui.widgets.prose.Prose` in the app, and by `markdown.py` as Markdown. `aloud.py` puts
any of them into sentences for a screen reader.
"""
