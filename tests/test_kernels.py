"""What the compiled solvers stand on: their cache, their threads and their special functions."""

import importlib
import sys
import threading
import time

import numpy as np
import pytest
import scipy.special

from anchorscreen.parallel import thread_map
from anchorscreen.solvers.special import betainc


def test_the_incomplete_beta_function_equals_scipys_far_into_the_tail():
    rng = np.random.default_rng(0)
    a, b = 10 ** rng.uniform(-0.3, 5, (2, 400))
    b[::2] = 0.5  # the t test's
    x = scipy.special.betaincinv(a, b, rng.random(400) ** rng.choice([1, 100], 400))
    found = [betainc(*values) for values in zip(a, b, x, strict=True)]
    np.testing.assert_allclose(found, scipy.special.betainc(a, b, x), rtol=1e-9, atol=1e-290)
    assert (betainc(2.0, 3.0, 0.0), betainc(2.0, 3.0, 1.0)) == (0, 1)


def test_a_cached_kernel_follows_its_helpers_and_constants_and_nothing_else(tmp_path, monkeypatch):
    top = "from anchorscreen.solvers.compiled import helper, kernel\n"
    inner = top + "from k_limit import N\n@helper\ndef g():\n    return N + {}\n"
    (tmp_path / "k_outer.py").write_text(
        top + "from k_inner import g\n@kernel\ndef f():\n    return g()\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)

    def run(limit, added):
        (tmp_path / "k_limit.py").write_text(limit)
        (tmp_path / "k_inner.py").write_text(inner.format(added))
        function = importlib.import_module("k_outer").f
        result = function(), bool(function.stats.cache_hits)
        for name in ("k_outer", "k_inner", "k_limit"):
            del sys.modules[name]
        return result

    assert run("N = 1", 10) == (11, False)
    assert run("N = 1  # a comment", 10) == (11, True)
    assert run("N = 2", 10) == (12, False)
    assert run("N = 2", 20) == (22, False)


def test_an_error_on_one_thread_waits_for_the_others():
    started, finished = threading.Event(), []

    def work(fails):
        if fails:
            started.wait()
            raise OSError("the disk is full")
        started.set()
        time.sleep(0.2)
        finished.append(True)

    with pytest.raises(OSError, match="full"):
        thread_map(work, [False, True], workers=2)
    assert finished


def test_work_within_work_starts_no_further_threads():
    def threads(_):
        return {threading.get_ident(), *thread_map(lambda _: threading.get_ident(), range(4), 2)}

    assert [len(found) for found in thread_map(threads, range(3), workers=2)] == [1, 1, 1]
