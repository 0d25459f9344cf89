from types import SimpleNamespace

import pytest

from dctbg.cli import main


@pytest.fixture
def dctbg_here(capsys, monkeypatch, tmp_path):
    """Run a command in this process, in the test's own folder."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments):
        status = 0
        try:
            main([str(argument) for argument in arguments])
        except SystemExit as stop:
            status = stop.code
        out, err = capsys.readouterr()
        return SimpleNamespace(status=status, out=out, err=err)

    return run
