import json
import shlex
import shutil
import sys
from typing import NamedTuple

import pytest

from campaign import drivers
from evita_ros.cli.main import main
from maps.samples import REAR_END


class Answer(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    def assert_refused(self, *words, status=2):
        assert (self.status, self.out) == (status, "")
        (message,) = self.err.splitlines()
        assert message.startswith("evita: ")
        assert [word for word in words if word not in message] == [], message


@pytest.fixture
def evita(tmp_path, monkeypatch, capfd):
    """Runs a command line in this process, in a folder that holds crash.yaml and blind.yaml."""
    monkeypatch.chdir(tmp_path)
    drivers.register(monkeypatch)
    (tmp_path / "crash.yaml").write_text(REAR_END)
    (tmp_path / "blind.yaml").write_text(json.dumps(drivers.CRASHING))

    def run(line):
        monkeypatch.setattr(sys, "argv", ["evita", *shlex.split(line)])
        with pytest.raises(SystemExit) as ending:
            main()
        return Answer(ending.value.code, *capfd.readouterr())

    return run


def result_of(evita, line, folder, tmp_path_factory):
    """A command's JSON, with the `folder` that it writes. After the first test, both are copies."""
    kept = tmp_path_factory.getbasetemp() / "made once" / folder
    answer = kept.with_suffix(".json")
    if answer.exists():
        shutil.copytree(kept, folder)
    else:
        result = evita(f"{line} --json").json
        shutil.copytree(folder, kept)
        answer.write_text(json.dumps(result))
    return json.loads(answer.read_text())


@pytest.fixture
def night(evita, tmp_path_factory):
    """The summary of a campaign with collisions, in the folder `night`."""
    line = "campaign merge --config blind.yaml --workers 1 --out night"
    return result_of(evita, line, "night", tmp_path_factory)
