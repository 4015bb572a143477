"""Fixtures for the tests of the installed package."""

import os
import subprocess
import sys
from pathlib import Path

import analogon
import pytest


@pytest.fixture
def run_shell():
    """Runs a script with the package's own `analogon` command on PATH, and returns the finished process."""

    def run_script(script):
        environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}", "MAKEFLAGS": ""}
        process = subprocess.run(["sh", "-ec", script], env=environment, capture_output=True, text=True, check=False)
        assert process.returncode == 0, process.stderr
        return process

    return run_script


@pytest.fixture
def store(tmp_path, monkeypatch, run_shell):
    """A store in a new working directory that holds a short version of the built-in example."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("ANALOGON_STORE", raising=False)
    run_shell("analogon example . --lines 5000")
    with analogon.Store() as store:
        yield store


@pytest.fixture
def corpus(store):
    return store.count_corpus("corpus.txt")


@pytest.fixture
def vectors(store, corpus):
    return store.train_sgns(corpus, dim=16, epochs=1)


@pytest.fixture
def list_objects(store):
    return lambda: sorted(os.listdir(store.path / "objects"))
