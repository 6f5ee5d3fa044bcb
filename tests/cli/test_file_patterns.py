"""cmd and PowerShell pass `*.csv` on as it is, and so do these tests."""

from tests.support import write


def test_a_pattern_is_its_files_in_order_and_other_arguments_stay(cli, lite):
    for name in "cab":
        write(f"runs [new]/{name}.csv", "id,score\nq,1")
    write("golden/set.csv", "id,question\nq,Why?")
    assert cli.json("cases", "add", "**/set.cs?")["added"] == ["q"]
    cli("ingest", "runs [new]/*.csv", "--set", "note=*")
    assert [(run.name, run.facts["note"]) for run in lite.runs()] == [(n, "*") for n in "abc"]


def test_a_file_with_a_star_in_its_name_is_no_pattern(cli, lite):
    write("a*.csv", "id,score\nq,1")
    write("ab.csv", "id,score\nq,1")
    cli("ingest", "a*.csv")
    assert [run.name for run in lite.runs()] == ["a*"]


def test_a_pattern_that_matches_nothing_is_an_error(cli):
    done = cli("ingest", "*.csv")
    assert done.code == 1
    assert "*.csv: cannot be read" in done.err
