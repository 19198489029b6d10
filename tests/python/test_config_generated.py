from nshtrainer._config.generate import generated_files


def test_generated_files_are_current():
    stale = [path.name for path, text in generated_files().items() if path.read_text() != text]
    assert not stale, "run `python -m nshtrainer._config.generate`"
