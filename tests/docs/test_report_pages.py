from pathlib import Path

from tests.docs.pages import follow


def test_the_reports_page():
    assert follow("docs/reports.md") == 7
    assert Path("history.html").exists()


def test_the_ci_script_keeps_the_exit_code_and_writes_the_reports():
    assert follow("docs/ci.md") == 4
    assert "BLOCK" in Path("comment.md").read_text(encoding="utf-8")
    assert all(Path(name).exists() for name in ("junit.xml", "decision.html"))
