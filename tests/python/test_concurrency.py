"""Threads, signals and worker processes."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import analogon
import pytest


def interrupt_after_first_checkpoint(store):
    """This thread makes progress only if the GIL is released during training."""
    while not os.listdir(store.path / "checkpoints"):
        time.sleep(0.01)
    os.kill(os.getpid(), signal.SIGINT)


def test_ctrl_c_raises_and_caches_nothing(store, corpus, list_objects):
    stored, handler = list_objects(), signal.getsignal(signal.SIGINT)
    interrupter = threading.Thread(target=interrupt_after_first_checkpoint, args=[store])
    interrupter.start()
    with pytest.raises(KeyboardInterrupt):
        store.train_sgns(corpus, epochs=100_000, checkpoint_seconds=0.01)
    interrupter.join()
    assert store.train_sgns(corpus, dim=4, epochs=1).shape[1] == 4
    assert len(list_objects()) == len(stored) + 1
    assert signal.getsignal(signal.SIGINT) is handler


def test_no_signal_handler_is_installed(store):
    script = """
import analogon, pathlib
read_handlers = lambda: [line for line in pathlib.Path("/proc/self/status").read_text().splitlines() if line.startswith(("SigCgt", "SigIgn"))]
import threading; threading.Thread().start()  # The C library installs a handler with its first thread.
before = read_handlers()
analogon.Store().count_pairs("corpus.txt")
assert read_handlers() == before
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_progress_shows_in_a_terminal(store, corpus, capsys, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    shown = []

    def stop_at_first_bar(text):
        shown.append(text)
        if "%" in text and "[" in text:
            raise KeyboardInterrupt

    monkeypatch.setattr(sys.stderr, "write", stop_at_first_bar)
    with pytest.raises(KeyboardInterrupt):
        store.train_sgns(corpus, epochs=100_000)
    assert any(text.startswith("\rtrain") for text in shown)


def test_threads_compute_one_key_once(store, corpus, capsys):
    with ThreadPoolExecutor(6) as executor:
        results = set(executor.map(lambda _: store.train_sgns(corpus, dim=16), range(6)))
    assert len(results) == 1
    assert capsys.readouterr().err.count("sgns train: computed") == 1


def train_with_seed(corpus, seed):
    return corpus.store.train_sgns(corpus, dim=8, epochs=1, seed=seed)


@pytest.mark.parametrize("start_method", ["fork", "spawn"])
def test_worker_processes_return_artifacts(store, corpus, vectors, start_method, monkeypatch):
    monkeypatch.syspath_prepend(os.path.dirname(__file__))
    with multiprocessing.get_context(start_method).Pool(2) as pool:
        results = pool.starmap(train_with_seed, [(corpus, seed) for seed in (1, 2, 1)])
    separate_store = analogon.Store("separate")
    assert results == [separate_store.train_sgns("corpus.txt", dim=8, epochs=1, seed=seed) for seed in (1, 2, 1)]


def test_a_forked_child_uses_the_inherited_store(store, corpus, vectors):
    child = multiprocessing.get_context("fork").Process(target=lambda: store.count_pairs(corpus, save="child"))
    child.start()
    child.join()
    assert child.exitcode == 0
    assert store.get_artifact("child") == store.count_pairs(corpus)
    assert store.count_triples(corpus).metadata["rows"] > 0
