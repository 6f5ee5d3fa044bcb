"""Runs the shell steps of the recipes in docs/ci.md, with stand-ins for the CI services."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
import yaml

from ledger import Ledger
from tests.support import ROOT, write

PAGE = (ROOT / "docs" / "ci.md").read_text(encoding="utf-8")
GITHUB, GITLAB = map(yaml.safe_load, re.findall(r"^```yaml\n(.*?)^```", PAGE, re.M | re.S))
SCRIPT = re.search(r'^```sh title="gate.sh"\n(.*?)^```', PAGE, re.M | re.S)[1]

# Keeps each comment in a file that is named after its id.
GH = """
    case "$*" in
      *--paginate*) grep -l '^<!-- ledger -->' ../comments/* | sed 's|.*/||' ;;
      *PATCH*) cp body.md "../comments/${5##*/}" ;;
      *POST*) cp body.md "../comments/$(ls ../comments | wc -l | tr -d ' ')" ;;
    esac
"""


class Service:
    """What outlives a job: the cache and the artifacts. Each job starts in an empty folder."""

    def __init__(self):
        self.cache, self.artifacts, self.jobs = None, {}, 0
        write("comments/0", "Another workflow's comment.")
        tools = {"ledger": f'exec "{sys.executable}" -m ledger "$@"', "pip": "", "gh": GH}
        for name, text in tools.items():
            Path(write(f"bin/{name}", f"#!/bin/sh\n{text}\n")).chmod(0o755)

    def start(self, score):
        self.jobs += 1
        self.folder = Path(f"job-{self.jobs}")
        self.db = self.folder / "ledger.db"
        write(self.folder / "gate.sh", SCRIPT)
        evaluate = f"#!/bin/sh\nprintf 'id,score\\nq,{score}\\n' > results.csv\n"
        write(self.folder / "evaluate.sh", evaluate).chmod(0o755)

    def shell(self, script, variables):
        path = f"{Path('bin').resolve()}{os.pathsep}{os.environ['PATH']}"
        environment = os.environ | variables | {"PATH": path}
        return subprocess.run(["bash", "-ec", script], cwd=self.folder, env=environment).returncode

    def history(self):
        Path("saved.db").write_bytes(self.cache)
        return [run.name for run in Ledger("saved.db").runs()]


class GitHub(Service):
    def job(self, score, *, restore="works", pull_request=False, **inputs):
        """Returns the exit code of the first step that failed, or 0."""
        self.start(score)
        self.context = {f"inputs.{name}": value for name, value in inputs.items()} | {
            "github.ref": "refs/pull/7/merge" if pull_request else "refs/heads/main",
            "github.event_name": "pull_request" if pull_request else "push",
        }
        job, failed = GITHUB["jobs"]["gate"], 0
        shared = self.variables(job) | {"GITHUB_RUN_NUMBER": str(self.jobs)}
        shared["GITHUB_STEP_SUMMARY"] = "summary.md"
        self.context |= {f"env.{name}": value for name, value in shared.items()}
        for step in job["steps"]:
            condition = step.get("if", "${{ 1 }}")
            if (failed and "cancelled()" not in condition) or not self.value(condition):
                continue
            if "run" in step:
                code = self.shell(step["run"], shared | self.variables(step))
            else:
                code = self.action(step, restore)
            self.context[f"steps.{step.get('id')}.outcome"] = "failure" if code else "success"
            failed = failed or code
        return failed

    def value(self, text):
        """Evaluates `${{ … }}`, as far as the recipe uses that language."""
        if not text.startswith("${{"):
            return text
        python = re.sub(
            r"\b(?:github|inputs|steps|env)\.[\w.-]+",
            lambda name: repr(self.context.get(name[0], "")),
            re.sub("!(?!=)", " not ", text[3:-2]).replace("&&", "and"),
        )
        functions = {
            "cancelled": lambda: False,
            "hashFiles": lambda name: name if (self.folder / name).exists() else "",
        }
        return eval(python.strip(), functions)

    def variables(self, owner):
        found = {name: self.value(text) for name, text in owner.get("env", {}).items()}
        return {name: str(v).lower() if type(v) is bool else str(v) for name, v in found.items()}

    def action(self, step, restore):
        """Like the real action, a restore that fails only warns, and sets no matched key."""
        match step["uses"].partition("@")[0]:
            case "actions/cache/restore" if self.cache and restore == "works":
                self.db.write_bytes(self.cache)
                self.context[f"steps.{step['id']}.outputs.cache-matched-key"] = "ledger-1"
            case "actions/cache/restore" if restore == "stops halfway":
                self.db.write_bytes(self.cache[:5_000])
            case "actions/cache/save" if self.db.exists():
                self.cache = self.db.read_bytes()
            case "actions/upload-artifact" if self.db.exists():
                self.artifacts[self.jobs] = self.db.read_bytes()
            case "actions/download-artifact":
                target = self.folder / step["with"]["path"] / "ledger.db"
                target.parent.mkdir()
                target.write_bytes(self.artifacts[self.value(step["with"]["run-id"])])
        return 0


class GitLab(Service):
    def job(self, score, *, restore="works", pull_request=False, **inputs):
        self.start(score)
        gate = GITLAB["gate"]
        variables = GITLAB["workflow"]["rules"][0 if pull_request else 1]["variables"]
        variables = variables | {name.upper(): str(v).lower() for name, v in inputs.items()}
        if self.cache and restore == "works":
            self.db.write_bytes(self.cache)
        elif restore == "stops halfway":
            self.db.write_bytes(self.cache[:5_000])
        variables["CI_PIPELINE_IID"] = str(self.jobs)
        code = self.shell("\n".join(gate["script"]), variables)
        saves = code == 0 or gate["cache"].get("when") == "always"
        if saves and "push" in variables["CACHE_POLICY"]:
            self.cache = self.db.read_bytes() if self.db.exists() else b""
        assert "exit-code" in gate["artifacts"]["paths"]
        return code or self.shell("\n".join(GITLAB["verdict"]["script"]), variables)


def started(kind):
    service = kind()
    assert service.job(0.5, waiver="first baseline", new_ledger=True) == 0
    return service


@pytest.mark.parametrize("kind", [GitHub, GitLab])
def test_a_failed_restore_never_saves_over_the_history(kind):
    service = started(kind)
    assert service.job(0.1) == 2
    saved = service.cache
    assert service.job(0.9, restore="fails") == 1
    assert service.job(0.9, restore="fails", waiver="accept it") == 1
    assert service.job(0.9, restore="stops halfway") == 1
    assert service.job(0.9, pull_request=True) == 0
    assert service.cache == saved
    assert service.job(0.9) == 0
    assert service.history() == ["build-1", "build-2", "build-7"]


def test_an_expired_cache_comes_back_from_an_artifact():
    github = started(GitHub)
    github.cache = None
    assert github.job(0.9) == 1
    assert github.job(0.9, from_run=1) == 0
    assert github.history() == ["build-1", "build-3"]


def test_one_comment_is_kept_up_to_date_even_with_no_verdict():
    github = started(GitHub)
    for score, restore, said in (0.1, "works", "BLOCK"), (1, "works", "PASS"), (1, "fails", "No"):
        github.job(score, restore=restore, pull_request=True)
        others, ours = (path.read_text("utf-8") for path in sorted(Path("comments").iterdir()))
        assert others == "Another workflow's comment."
        assert said in ours.splitlines()[1]
