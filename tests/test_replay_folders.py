"""Which files `replay` takes from a folder."""

from trt_ut.cli.replay import case_files


def test_a_folder_gives_its_own_cases_and_those_of_its_bugs(tmp_path):
    for name in ("own.json", "bug/bug.json", "bug/entry.json", "report/results.json"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text("{}")
    found = case_files([str(tmp_path)], None)
    assert found == [tmp_path / "bug/entry.json", tmp_path / "own.json"]
